// Shadertoy's inputs, apart from those that change with time. Its rows count from the bottom.
#define iChannel0 pm_texture0
#define iResolution vec3(imageSize(out_image), 1.0)
#define iChannelResolution vec3[4](vec3(textureSize(iChannel0, 0), 1.0), vec3(0.0), vec3(0.0), vec3(0.0))
#define iChannelTime float[4](iTime, 0.0, 0.0, 0.0)
#define iFrameRate (1.0 / iTimeDelta)
#define iMouse vec4(0.0)
#define iDate vec4(0.0, 0.0, 0.0, iTime)
#define dFdy -dFdy
#define pm_fragment_coordinates vec2(gl_FragCoord.x, iResolution.y - gl_FragCoord.y)
