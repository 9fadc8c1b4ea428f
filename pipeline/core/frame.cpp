#include "core/frame.hpp"

#include <cstring>

namespace pixelmill {
namespace {

std::size_t packed_plane_bytes(const VideoFormat& format, int plane) {
    return static_cast<std::size_t>(format.pixels.row_bytes(plane, format.size.width)) *
           format.pixels.rows(plane, format.size.height);
}

} // namespace

std::size_t packed_bytes(const VideoFormat& format) {
    std::size_t bytes = 0;
    for (int plane = 0; plane < format.pixels.plane_count(); ++plane)
        bytes += packed_plane_bytes(format, plane);
    return bytes;
}

std::array<Plane, 4> packed_planes(const VideoFormat& format, std::uint8_t* data) {
    std::array<Plane, 4> planes{};
    for (int plane = 0; plane < format.pixels.plane_count(); ++plane) {
        planes[plane] = {.data = data, .stride = format.pixels.row_bytes(plane, format.size.width)};
        data += packed_plane_bytes(format, plane);
    }
    return planes;
}

void copy_pixels(const Frame& from, Frame& to) {
    const VideoFormat& format = from.format;
    for (int plane = 0; plane < format.pixels.plane_count(); ++plane) {
        const Plane& source = from.planes[plane];
        const Plane& target = to.planes[plane];
        const int bytes = format.pixels.row_bytes(plane, format.size.width);
        const std::ptrdiff_t rows = format.pixels.rows(plane, format.size.height);
        if (source.stride == bytes && target.stride == bytes)
            std::memcpy(target.data, source.data, bytes * rows);
        else
            for (std::ptrdiff_t row = 0; row < rows; ++row)
                std::memcpy(target.data + row * target.stride, source.data + row * source.stride, bytes);
    }
}

} // namespace pixelmill
