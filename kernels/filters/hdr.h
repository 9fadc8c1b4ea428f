// The curves of ITU-R BT.2100. Light runs from 0 to 1 for 10,000 nits.

#define PQ_M1 0.1593017578125f
#define PQ_M2 78.84375f
#define PQ_C1 0.8359375f
#define PQ_C2 18.8515625f
#define PQ_C3 18.6875f

INLINE lane pq_to_light(lane signal)
{
    const lane root = power(signal, 1.0f / PQ_M2);
    return power((root - PQ_C1) / (PQ_C2 - PQ_C3 * root), 1.0f / PQ_M1);
}

INLINE lane light_to_pq(lane light)
{
    const lane root = power(light, PQ_M1);
    return power((PQ_C1 + PQ_C2 * root) / (1.0f + PQ_C3 * root), PQ_M2);
}

INLINE lane hlg_to_scene(lane signal)
{
    const lane bright = (quick_exp2((signal - 0.55991073f) * (M_LOG2E_F / 0.17883277f)) + 0.28466892f) * (1.0f / 12);
    return signal <= 0.5f ? signal * signal * (1.0f / 3) : bright;
}

INLINE Pixel scaled(Pixel p, lane gain) { return rgba(p.r * gain, p.g * gain, p.b * gain, p.a); }
INLINE lane bt2020_luminance(Pixel p) { return 0.2627f * p.r + 0.6780f * p.g + 0.0593f * p.b; }

// As the reference display of 1000 nits shows it.
INLINE Pixel hlg_to_light(Pixel p)
{
    p = rgba(hlg_to_scene(p.r), hlg_to_scene(p.g), hlg_to_scene(p.b), p.a);
    return scaled(p, 0.1f * power(bt2020_luminance(p), 0.2f));
}

INLINE lane scene_to_hlg(lane scene)
{
    const lane bright = (0.17883277f * M_LN2_F) * quick_log2(greater(12.0f * scene - 0.28466892f, 0.1f)) + 0.55991073f;
    return scene <= 1.0f / 12 ? sqrt(3.0f * scene) : bright;
}

// SDR graphics as they belong in video with this transfer code of H.273. In HDR their white is 203 nits, by
// ITU-R BT.2408, and not the brightest that a display can give.
INLINE Pixel graphics_in(int transfer, Pixel p)
{
    enum { pq = 16, hlg = 18 };
    if (transfer != pq && transfer != hlg)
        return p;
    const lane r = power(p.r, 2.4f), g = power(p.g, 2.4f), b = power(p.b, 2.4f);
    p = rgba(0.6274f * r + 0.3293f * g + 0.0433f * b, 0.0691f * r + 0.9195f * g + 0.0114f * b,
             0.0164f * r + 0.0880f * g + 0.8956f * b, p.a);
    if (transfer == pq)
        return rgba(light_to_pq(0.0203f * p.r), light_to_pq(0.0203f * p.g), light_to_pq(0.0203f * p.b), p.a);
    p = scaled(p, 0.203f * power(0.203f * bt2020_luminance(p), -1.0f / 6));
    return rgba(scene_to_hlg(p.r), scene_to_hlg(p.g), scene_to_hlg(p.b), p.a);
}
