//! Applies a colour look-up table: 1D, 3D with tetrahedral interpolation, or a shaper and a 3D table.
//! param file file The table, as a .cube file.
//! param strength float 1 [0, 1] 0 leaves the picture as it is.
//! param hdr bool false The table is made for HDR. Otherwise HDR is tone-mapped first.
//! example lut file=look.cube
//! host lut
//! expects sdr

// The host gives each table's domain as a scale and an offset from a channel's value to its grid position.

// `curves` holds the three channels of each point in turn.
INLINE lane curve(lane value, __global const float *curves, int size, float scale, float offset)
{
    const lane position = lesser(greater(value * scale + offset, 0.0f), (float)(size - 1));
    const lane_int below = to_int(lesser(position, (float)(size - 2)));
    const lane low = gather_float(curves, 3 * below), high = gather_float(curves, 3 * below + 3);
    return low + (high - low) * (position - to_lane(below));
}

// Most of the time goes into scattered loads, so one word holds the upper 10 bits of all three channels.
// A second table holds the next 10, and is read only where the result needs that precision.
INLINE Pixel add_corner(Pixel sum, __global const uint *cube, int size, int fine, lane_int index, lane weight)
{
    lane_uint word = gather(cube, index);
    sum = accumulate(sum, rgba(bits(word, 0, 10), bits(word, 10, 10), bits(word, 20, 10), 0.0f), weight);
    if (!fine)
        return sum;
    word = gather(cube + size * size * size, index);
    return accumulate(sum, rgba(bits(word, 0, 10), bits(word, 10, 10), bits(word, 20, 10), 0.0f), weight / 1024);
}

INLINE Pixel tetrahedral(Pixel p, __global const uint *cube, int size, int fine, float4 scale, float4 offset)
{
    const float last = size - 1;
    lane r = lesser(greater(p.r * scale.x + offset.x, 0.0f), last);
    lane g = lesser(greater(p.g * scale.y + offset.y, 0.0f), last);
    lane b = lesser(greater(p.b * scale.z + offset.z, 0.0f), last);
    const lane_int ir = to_int(lesser(r, last - 1)), ig = to_int(lesser(g, last - 1)), ib = to_int(lesser(b, last - 1));
    r -= to_lane(ir), g -= to_lane(ig), b -= to_lane(ib);

    // The tetrahedron is the path through the cell that takes the axes in the order of their fractions.
    const lane most = greater(r, greater(g, b)), least = lesser(r, lesser(g, b)), middle = r + g + b - most - least;
    const lane_int red = 1, green = size, blue = size * size;
    const lane_int near = ir + ig * green + ib * blue, far = near + red + green + blue;
    const lane_int second = near + (r == most ? red : g == most ? green : blue);
    const lane_int third = far - (b == least ? blue : g == least ? green : red);

    Pixel sum = rgba(0.0f, 0.0f, 0.0f, 0.0f);
    sum = add_corner(sum, cube, size, fine, near, 1.0f - most);
    sum = add_corner(sum, cube, size, fine, second, most - middle);
    sum = add_corner(sum, cube, size, fine, third, middle - least);
    return add_corner(sum, cube, size, fine, far, least);
}

Pixel lut(Pixel p, float strength, __global const float *curves, int curves_size, float4 curves_scale,
          float4 curves_offset, __global const uint *cube, int cube_size, int fine, float4 cube_scale,
          float4 cube_offset, float level_scale, float level_offset)
{
    Pixel q = p;
    if (curves_size)
        q = rgba(curve(q.r, curves, curves_size, curves_scale.x, curves_offset.x),
                 curve(q.g, curves + 1, curves_size, curves_scale.y, curves_offset.y),
                 curve(q.b, curves + 2, curves_size, curves_scale.z, curves_offset.z), p.a);
    if (cube_size) {
        q = tetrahedral(q, cube, cube_size, fine, cube_scale, cube_offset);
        q = rgba(q.r * level_scale + level_offset, q.g * level_scale + level_offset,
                 q.b * level_scale + level_offset, p.a);
    }
    return blend(p, clamped(q), strength);
}
