//! Adds a colour to every pixel. Channels stop at black and at white.
//! param color colour 32,32,32 What to add.
//! param subtract bool false Take the colour away instead.
//! example offset color=60,20,0
//! keeps grey

Pixel offset(Pixel p, float4 color, bool subtract)
{
    return accumulate(p, rgba(color.x, color.y, color.z, 0.0f), subtract ? -1.0f : 1.0f);
}
