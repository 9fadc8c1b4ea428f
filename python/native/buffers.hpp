// Frames as Python's buffers, and buffers as frames. Neither way copies a pixel.
#pragma once

#include "core/array_pixels.hpp"
#include "jobs/frame_reader.hpp"
#include "python/native/blocking.hpp"

#include <sys/mman.h>

#include <climits>

namespace pixelmill::python {

/// Keeps a frame's memory from its pool for as long as an array refers to it.
struct HostFrame : PlacedFrame {
    explicit HostFrame(PlacedFrame placed) : PlacedFrame(std::move(placed)) {}
    HostFrame(const HostFrame&) = delete;
    HostFrame& operator=(const HostFrame&) = delete;
    ~HostFrame() {
        // Giving the memory back might wait for a thread of the parent.
        if (is_unusable_fork())
            static_cast<void>(new (std::nothrow) Frame(std::move(frame)));
    }
};

/// `frame` is packed, and has pixels from `array_pixels`.
inline py::buffer_info buffer_of(const Frame& frame) {
    const auto [width, height] = frame.format.size;
    const PixelFormat& pixels = frame.format.pixels;
    const py::ssize_t item = pixels.depth / 8;
    const py::ssize_t row = frame.planes[0].stride;
    const py::ssize_t step = pixels.channels[0].step;
    std::vector<py::ssize_t> shape{height, width};
    std::vector<py::ssize_t> strides{row, step * item};
    if (pixels.plane_count() > 1) {
        shape.insert(shape.begin(), pixels.plane_count());
        strides.insert(strides.begin(), height * row);
    } else if (step > 1) {
        shape.push_back(step);
        strides.push_back(item);
    }
    const char* type = item == 1 ? "B" : item == 2 ? "H" : "f";
    return {frame.planes[0].data, item, type, std::ssize(shape), shape, strides};
}

/// `array` is height x width x channels, in whatever way they lie in memory. It must outlive the frame, which
/// gets the tags of `like` if that is given.
inline Frame frame_of(const py::buffer_info& array, ChannelOrder order, const VideoFormat* like) {
    const auto side = [&](int axis) {
        return static_cast<int>(std::min<py::ssize_t>(array.shape.at(axis), INT_MAX));
    };
    const Size size{side(1), side(0)};
    require_frame_size(size, "an array");
    const PixelFormat pixels = array_pixels(side(2), 8 * static_cast<int>(array.itemsize), order);

    VideoFormat picture{.size = size};
    if (like && like->size == size)
        picture = *like;
    else if (like)
        picture.colour = like->colour;
    picture.extra_layers = {};

    Frame frame{.format = as_array(picture, pixels)};
    const int stride = size.height > 1 ? static_cast<int>(array.strides[0]) : pixels.row_bytes(0, size.width);
    for (int plane = 0; plane < pixels.plane_count(); ++plane)
        frame.planes.at(plane) = {static_cast<std::uint8_t*>(array.ptr) + plane * array.strides[2], stride};
    return frame;
}

/// Gives another object's buffer to a subclass, since a class that is written in Python can have none of its
/// own before version 3.12.
struct BufferOwner {
    py::buffer contents;
};

/// A copy-on-write view of another process's memory. Unlike Python's mmap it keeps no descriptor open.
class PrivateMapping {
public:
    PrivateMapping(int descriptor, std::size_t bytes)
        : bytes_(bytes), start_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, descriptor, 0)) {
        if (start_ == MAP_FAILED)
            throw Error("cannot map a shared frame: {}", errno_text());
    }
    PrivateMapping(const PrivateMapping&) = delete;
    PrivateMapping& operator=(const PrivateMapping&) = delete;
    ~PrivateMapping() { munmap(start_, bytes_); }

    [[nodiscard]] py::buffer_info buffer() const {
        return {static_cast<std::uint8_t*>(start_), static_cast<py::ssize_t>(bytes_)};
    }

private:
    const std::size_t bytes_;
    void* const start_;
};

} // namespace pixelmill::python
