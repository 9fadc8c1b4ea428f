#include "compute/surface.hpp"

namespace pixelmill {
namespace {

/// `pm_image` in kernels/prelude/image_buffers.cl. It is two cache lines long, so that the rows stay
/// aligned, and so that vectorised kernels can load 15 texels from before the first row.
struct SurfaceHeader {
    cl_ushort width;
    cl_ushort height;
    std::array<cl_ushort, 62> unused{};
};

cl::ImageFormat image_format(Texel texel) {
    switch (texel) {
    case Texel::rgba8:
        return {CL_RGBA, CL_UNORM_INT8};
    case Texel::rgba16:
        return {CL_RGBA, CL_UNORM_INT16};
    case Texel::rgba_float:
        return {CL_RGBA, CL_FLOAT};
    default:
        return {CL_R, CL_FLOAT};
    }
}

} // namespace

int SurfaceSpec::texel_bytes() const {
    if (texel == Texel::grey8 || texel == Texel::rgb8)
        return channel_count(texel);
    return texel == Texel::rgba16 ? 8 : texel == Texel::rgba_float || texel == Texel::rgba_int ? 16 : 4;
}

std::size_t SurfaceSpec::header_bytes() const {
    return storage == Storage::emulated_image ? sizeof(SurfaceHeader) : 0;
}

std::size_t SurfaceSpec::bytes() const {
    constexpr std::size_t widest_read = 64; // A CPU loads a whole vector even from a shorter row of a plane.
    return planes ? packed_bytes(*planes) + widest_read : size.area() * texel_bytes();
}

Surface::Surface(Device& device, const SurfaceSpec& spec) : spec_(spec) {
    if (spec.storage == Storage::image) {
        image_ = {device.context(), CL_MEM_READ_WRITE, image_format(spec.texel),
                  static_cast<std::size_t>(spec.size.width), static_cast<std::size_t>(spec.size.height)};
        return;
    }
    const SurfaceHeader header{static_cast<cl_ushort>(spec.size.width),
                               static_cast<cl_ushort>(spec.size.height)};
    buffer_ =
        device.make_buffer(spec.header_bytes() + spec.bytes(),
                           {reinterpret_cast<const std::uint8_t*>(&header), spec.header_bytes()},
                           static_cast<std::size_t>(spec.margin) * spec.size.width * spec.texel_bytes());
}

const cl::Memory& Surface::memory() const {
    if (spec_.storage == Storage::image)
        return image_;
    return buffer_;
}

void Surface::clear(const cl::CommandQueue& queue, float level, cl::Event* done) const {
    const auto fill = [&](auto pattern) {
        queue.enqueueFillBuffer(buffer_, pattern, spec_.header_bytes(), spec_.bytes(), nullptr, done);
    };
    const cl_float4 colour{{level, level, level, 1}};
    const auto byte = static_cast<cl_uchar>(level * 0xff);
    const auto word = static_cast<cl_ushort>(level * 0xffff);

    if (spec_.storage == Storage::image)
        queue.enqueueFillImage(
            image_, colour, {0, 0, 0},
            {static_cast<std::size_t>(spec_.size.width), static_cast<std::size_t>(spec_.size.height), 1},
            nullptr, done);
    else if (spec_.texel == Texel::rgba8)
        fill(cl_uchar4{{byte, byte, byte, 0xff}});
    else if (spec_.texel == Texel::rgba16)
        fill(cl_ushort4{{word, word, word, 0xffff}});
    else if (spec_.texel == Texel::rgba_float)
        fill(colour);
    else if (spec_.texel == Texel::grey_float)
        fill(level);
    else if (spec_.texel == Texel::grey_int)
        fill(cl_int{byte});
    else if (spec_.texel == Texel::rgba_int)
        fill(cl_int4{{byte, byte, byte, 0xff}});
    else
        fill(byte);
}

void Surface::copy_from(const cl::CommandQueue& queue, const Surface& source, cl::Event* done) const {
    queue.enqueueCopyBuffer(source.buffer_, buffer_, 0, 0, buffer_.getInfo<CL_MEM_SIZE>(), nullptr, done);
}

} // namespace pixelmill
