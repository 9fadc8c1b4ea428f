// `top` in front of `bottom`. Where both are transparent, the colour is that of `bottom`.
INLINE Pixel over(Pixel top, Pixel bottom)
{
    const lane alpha = top.a + bottom.a * (1.0f - top.a);
    const Pixel p = blend(bottom, top, top.a / greater(alpha, 1e-6f));
    return rgba(p.r, p.g, p.b, alpha);
}
