// Maps OpenCL's 2D images and samplers onto buffers, so that a kernel written for images compiles unchanged.
// The addressing follows section 8.2 of the OpenCL 1.2 specification. The planner defines PM_TEXEL_*.
// Drivers define some of these names as macros, and with values of their own.

#define PM_IMAGES_ARE_BUFFERS 1
#define PM_FUNCTION static inline __attribute__((always_inline, overloadable))

// As in compute/surface.cpp. The packed rows follow it. No pixel is written as a short, so the compiler
// knows that the size stays as it is.
typedef struct {
    ushort width, height, unused[62];
} pm_image;
typedef uint pm_sampler;

#undef CLK_NORMALIZED_COORDS_FALSE
#undef CLK_NORMALIZED_COORDS_TRUE
#undef CLK_ADDRESS_NONE
#undef CLK_ADDRESS_CLAMP_TO_EDGE
#undef CLK_ADDRESS_CLAMP
#undef CLK_ADDRESS_REPEAT
#undef CLK_ADDRESS_MIRRORED_REPEAT
#undef CLK_FILTER_NEAREST
#undef CLK_FILTER_LINEAR
#define CLK_NORMALIZED_COORDS_FALSE 0
#define CLK_NORMALIZED_COORDS_TRUE 1
#define CLK_ADDRESS_NONE 0
#define CLK_ADDRESS_CLAMP_TO_EDGE 2
#define CLK_ADDRESS_CLAMP 4
#define CLK_ADDRESS_REPEAT 6
#define CLK_ADDRESS_MIRRORED_REPEAT 8
#define CLK_FILTER_NEAREST 16
#define CLK_FILTER_LINEAR 32
#define pm_address_mode(sampler) ((sampler) & 14)

#if PM_TEXEL_GREY
typedef float pm_texel, pm_word;
#define PM_CHANNEL_ORDER CLK_R
#define PM_CHANNEL_TYPE CLK_FLOAT
PM_FUNCTION float4 pm_decode(float value) { return (float4)(value, 0.0f, 0.0f, 1.0f); }
PM_FUNCTION float pm_encode(float4 p) { return p.x; }
#elif PM_TEXEL_FLOAT
typedef float4 pm_texel, pm_word;
#define PM_CHANNEL_ORDER CLK_RGBA
#define PM_CHANNEL_TYPE CLK_FLOAT
PM_FUNCTION float4 pm_decode(float4 p) { return p; }
PM_FUNCTION float4 pm_encode(float4 p) { return p; }
#else
#if PM_TEXEL_DEEP
typedef ushort4 pm_texel;
typedef ulong pm_word;
#define PM_TOP 65535.0f
#define PM_CHANNEL_TYPE CLK_UNORM_INT16
#else
typedef uchar4 pm_texel;
typedef uint pm_word;
#define PM_TOP 255.0f
#define PM_CHANNEL_TYPE CLK_UNORM_INT8
#endif
#define PM_CHANNEL_ORDER CLK_RGBA
PM_FUNCTION float4 pm_decode(pm_texel p) { return __builtin_convertvector(p, float4) * (1.0f / PM_TOP); }
PM_FUNCTION pm_texel pm_encode(float4 p)
{
    p = p > 0.0f ? p : (float4)0.0f;
    p = p < 1.0f ? p : (float4)1.0f;
    // Adding 2^23 rounds to the nearest even level, and leaves it in the lowest bits.
    return __builtin_convertvector(as_uint4(p * PM_TOP + 8388608.0f), pm_texel);
}
#endif

// `volatile` only marks write-only images in the kernel's argument information. No access is volatile.
#define pm_any_image volatile const __global pm_image *
PM_FUNCTION int pm_width(pm_any_image image) { return ((const __global pm_image *)image)->width; }
PM_FUNCTION int pm_height(pm_any_image image) { return ((const __global pm_image *)image)->height; }
PM_FUNCTION int2 pm_dim(pm_any_image image) { return (int2)(pm_width(image), pm_height(image)); }
PM_FUNCTION __global pm_texel *pm_texels(pm_any_image image) { return (__global pm_texel *)(image + 1); }

// Written with min and max, this tempts the compiler to move addresses through vector registers.
PM_FUNCTION int pm_bound(int i, int size)
{
    return (uint)i < (uint)size ? i : (~i >> 31) & (size - 1);
}

PM_FUNCTION bool pm_inside(pm_any_image image, int x, int y)
{
    return ((uint)x < (uint)pm_width(image)) & ((uint)y < (uint)pm_height(image));
}

// The vectoriser replaces these two functions, pm_width and pm_height with those of lane_images.cl.
PM_FUNCTION pm_texel pm_load_texel(pm_any_image image, int x, int y)
{
    const __global pm_texel *row = pm_texels(image) + (uint)(pm_bound(y, pm_height(image)) * pm_width(image));
    return row[(uint)pm_bound(x, pm_width(image))];
}

PM_FUNCTION void pm_store_texel(pm_any_image image, int x, int y, pm_texel value)
{
    // A write outside lands in the header's unused end. With a branch, the compiler would move the whole
    // kernel behind it, and with that all the work that is the same for a row.
    const int index = y * pm_width(image) + x;
    ((__global pm_word *)pm_texels(image))[pm_inside(image, x, y) ? index : -1] = __builtin_astype(value, pm_word);
}

PM_FUNCTION bool pm_is_border(pm_any_image image, pm_sampler sampler, int x, int y)
{
    return pm_address_mode(sampler) == CLK_ADDRESS_CLAMP && !pm_inside(image, x, y);
}

PM_FUNCTION float4 pm_texel_at(pm_any_image image, pm_sampler sampler, int x, int y)
{
    const float4 value = pm_decode(pm_load_texel(image, x, y));
    return pm_is_border(image, sampler, x, y) ? pm_decode((pm_texel)0) : value;
}

PM_FUNCTION int pm_floor(float value)
{
    // Far beyond any picture, and well inside an int. NaN becomes the lower end.
    value = value > -1e9f ? value : -1e9f;
    value = value < 1e9f ? value : 1e9f;
    return (int)floor(value);
}

// From the sampler's coordinate to pixels, folded into the picture for the repeating modes.
PM_FUNCTION float pm_unnormalise(pm_sampler sampler, float s, int size)
{
    if (!(sampler & CLK_NORMALIZED_COORDS_TRUE))
        return s;
    if (pm_address_mode(sampler) == CLK_ADDRESS_REPEAT)
        s -= floor(s);
    if (pm_address_mode(sampler) == CLK_ADDRESS_MIRRORED_REPEAT) {
        s -= 2.0f * floor(0.5f * s + 0.5f);
        s = fabs(s);
    }
    return s * size;
}

PM_FUNCTION int pm_wrap(pm_sampler sampler, int i, int size)
{
    return pm_address_mode(sampler) != CLK_ADDRESS_REPEAT ? i : i < 0 ? i + size : i >= size ? i - size : i;
}

PM_FUNCTION float4 pm_read_imagef(pm_any_image image, pm_sampler sampler, int2 at)
{
    return pm_texel_at(image, sampler, at.x, at.y);
}

PM_FUNCTION float4 pm_read_imagef(pm_any_image image, int2 at)
{
    return pm_texel_at(image, CLK_ADDRESS_CLAMP_TO_EDGE, at.x, at.y);
}

PM_FUNCTION float4 pm_read_imagef(pm_any_image image, pm_sampler sampler, float2 at)
{
    const int width = pm_width(image), height = pm_height(image);
    const float u = pm_unnormalise(sampler, at.x, width), v = pm_unnormalise(sampler, at.y, height);
    if (!(sampler & CLK_FILTER_LINEAR))
        return pm_texel_at(image, sampler, pm_wrap(sampler, pm_floor(u), width), pm_wrap(sampler, pm_floor(v), height));

    const int i = pm_floor(u - 0.5f), j = pm_floor(v - 0.5f);
    const float across = u - 0.5f - i, down = v - 0.5f - j;
    const int left = pm_wrap(sampler, i, width), right = pm_wrap(sampler, i + 1, width);
    const int top = pm_wrap(sampler, j, height), bottom = pm_wrap(sampler, j + 1, height);
    const float4 a = pm_texel_at(image, sampler, left, top), b = pm_texel_at(image, sampler, right, top);
    const float4 c = pm_texel_at(image, sampler, left, bottom), d = pm_texel_at(image, sampler, right, bottom);
    const float4 upper = a + (b - a) * across, lower = c + (d - c) * across;
    return upper + (lower - upper) * down;
}

PM_FUNCTION void pm_write_imagef(volatile __global pm_image *image, int2 at, float4 value)
{
    pm_store_texel(image, at.x, at.y, pm_encode(value));
}

#undef image2d_t
#undef sampler_t
#undef __read_only
#undef read_only
#undef __write_only
#undef write_only
#define image2d_t __global pm_image *restrict
#define sampler_t pm_sampler
#define __read_only const
#define read_only const
#define __write_only volatile
#define write_only volatile

#undef read_imagef
#undef get_image_width
#undef get_image_height
#undef get_image_dim
#undef get_image_channel_order
#undef get_image_channel_data_type
#define read_imagef pm_read_imagef
#define get_image_width pm_width
#define get_image_height pm_height
#define get_image_dim pm_dim
#define get_image_channel_order(image) PM_CHANNEL_ORDER
#define get_image_channel_data_type(image) PM_CHANNEL_TYPE
