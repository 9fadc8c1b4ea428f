//! Leaves the picture as it is.
//! example copy
//! keeps grey

Pixel copy(Pixel p)
{
    return p;
}
