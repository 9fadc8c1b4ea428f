// A branch for each tap: the mean over 7x7 pixels that takes, of each opposite pair, the one nearer in colour.
__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void nearer_neighbour(__write_only image2d_t result, unsigned int frame, __read_only image2d_t source)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float4 centre = read_imagef(source, nearest, at);
    float4 sum = centre;
    int count = 1;
    for (int dy = 0; dy <= 3; dy++) {
        for (int dx = -3; dx <= 3; dx++) {
            if (dy == 0 && dx <= 0)
                continue;
            const float4 one = read_imagef(source, nearest, at + (int2)(dx, dy));
            const float4 other = read_imagef(source, nearest, at - (int2)(dx, dy));
            if (distance(one.xyz, centre.xyz) < distance(other.xyz, centre.xyz))
                sum += one;
            else
                sum += other;
            count++;
        }
    }
    write_imagef(result, at, sum / count);
}
