//! Cuts a rectangle out of the picture.
//! param width int 0 [0, 16384] In pixels. 0 reaches to the right edge.
//! param height int 0 [0, 16384] In pixels. 0 reaches to the bottom.
//! param x int -1 [-1, 16383] The first column. -1 centres the rectangle.
//! param y int -1 [-1, 16383] The first row. -1 centres the rectangle.
//! example crop width=640 height=360 x=100 y=50
//! host crop
//! keeps grey
//! changes geometry
//! planes separate

Pixel crop(Picture source, Place at, int2 corner)
{
    return load(source, at.x + corner.x, at.y + corner.y);
}
