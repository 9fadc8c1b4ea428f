//! Makes a green or blue screen transparent, shadows on it included.
//! In an output without alpha, the screen becomes the background's colour.
//! param color colour green The screen's.
//! param similarity float 0.2 [0, 1] Colours this near to it vanish. Grey is 0.42 from green.
//! param softness float 0.08 [0, 1] Over this much further, they fade back in.
//! param despill float 0 [0, 1] How much of the screen's tint to take out of what remains.
//! param background colour/picture transparent What shows in place of the screen: a colour, or else a picture, a video, a URL or stream:NAME, which is scaled and cropped to fill the frame. For a file that is named like a colour, write ./red.
//! param loop bool false Whether a video starts again at its end. Otherwise its last frame stays.
//! example chromakey color=#00b140 despill=1
//! host chromakey
//! makes alpha
//! pass over_colour
//! pass over_picture
#include "hdr.h"
#include "over.h"

typedef struct {
    lane blue, red;
} Chroma;

// The chroma that the colour would have at full brightness. Dark colours are raised less, since their chroma is mostly
// noise.
INLINE Chroma lit_chroma(Pixel p)
{
    const lane gain = 1.0f / greater(greater(p.r, p.g), greater(p.b, 0.25f)), grey = luma(p);
    const Chroma chroma = {(p.b - grey) * gain * (1.0f / 1.8556f), (p.r - grey) * gain * (1.0f / 1.5748f)};
    return chroma;
}

INLINE Pixel keyed(Pixel p, float4 color, float similarity, float softness, float despill)
{
    const Chroma own = lit_chroma(p), key = lit_chroma(plain(color));
    const lane blue = own.blue - key.blue, red = own.red - key.red;
    p.a *= unit((sqrt(0.5f * (blue * blue + red * red)) - similarity) * (1.0f / (softness + 1e-6f)));

    // Spill from the screen is the amount by which the key colour's strongest channel exceeds both other channels.
    if (color.y >= color.x && color.y >= color.z)
        p.g -= despill * greater(p.g - greater(p.r, p.b), 0.0f);
    else if (color.z >= color.x)
        p.b -= despill * greater(p.b - greater(p.r, p.g), 0.0f);
    else
        p.r -= despill * greater(p.r - greater(p.g, p.b), 0.0f);
    return p;
}

// The host runs one of these two.
Pixel over_colour(Pixel p, float4 color, float similarity, float softness, float despill, float4 background,
                  int hdr_transfer)
{
    return over(keyed(p, color, similarity, softness, despill), graphics_in(hdr_transfer, plain(background)));
}

Pixel over_picture(Pixel p, Place at, float4 color, float similarity, float softness, float despill, Picture background)
{
    return over(keyed(p, color, similarity, softness, despill), load(background, at.x, at.y));
}
