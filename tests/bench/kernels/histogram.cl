//! result histogram uint[256]
void histogram_of(Luma source, Place at, Sum histogram)
{
    add_at(histogram, bound(to_int(load_luma(source, at.x, at.y) * 255.0f + 0.5f), 0, 255), 1);
}
