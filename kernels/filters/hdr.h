// The curves of ITU-R BT.2100.

// Light runs from 0 to 1 for 10,000 nits.
INLINE lane light_to_pq(lane light)
{
    const lane root = power(light, 0.1593017578125f);
    return power((0.8359375f + 18.8515625f * root) / (1.0f + 18.6875f * root), 78.84375f);
}

INLINE lane scene_to_hlg(lane scene)
{
    const lane bright = (0.17883277f * M_LN2_F) * quick_log2(greater(12.0f * scene - 0.28466892f, 0.1f)) + 0.55991073f;
    return scene <= 1.0f / 12 ? sqrt(3.0f * scene) : bright;
}

// Converts SDR graphics for video with this transfer code of H.273. In HDR their white is 203 nits, by
// ITU-R BT.2408, and not the brightest that a display can give.
INLINE Pixel rgb_graphics_in(int transfer, Pixel p)
{
    enum { pq = 16, hlg = 18 };
    if (transfer != pq && transfer != hlg)
        return p;
    const lane r = power(p.r, 2.4f), g = power(p.g, 2.4f), b = power(p.b, 2.4f);
    p = rgba(0.6274f * r + 0.3293f * g + 0.0433f * b, 0.0691f * r + 0.9195f * g + 0.0114f * b,
             0.0164f * r + 0.0880f * g + 0.8956f * b, p.a);
    if (transfer == pq)
        return rgba(light_to_pq(0.0203f * p.r), light_to_pq(0.0203f * p.g), light_to_pq(0.0203f * p.b), p.a);
    const lane gain = 0.203f * power(0.203f * (0.2627f * p.r + 0.6780f * p.g + 0.0593f * p.b), -1.0f / 6);
    return rgba(scene_to_hlg(gain * p.r), scene_to_hlg(gain * p.g), scene_to_hlg(gain * p.b), p.a);
}

// The same, as the filter's pixels hold it.
INLINE Pixel graphics_in(int transfer, Pixel p) { return from_rgb(rgb_graphics_in(transfer, p)); }
