// Puts planes of one size together. Like the other shaders of this folder, it runs between the stages that users'
// shaders hook, and gets its textures in the order of its BIND lines.

//!PARAM to_rgb
//!TYPE DEFINE
0

//!PARAM has_alpha
//!TYPE DEFINE
0

//!HOOK NATIVE
//!BIND LUMA
//!BIND CHROMA
//!BIND ALPHA
vec4 hook()
{
    const vec3 yuv = vec3(LUMA_texOff(0).x, CHROMA_texOff(0).xy);
    return vec4(to_rgb == 1 ? vec4(yuv, 1.0) * pm_to_rgb : yuv, has_alpha == 1 ? ALPHA_texOff(0).x : 1.0);
}
