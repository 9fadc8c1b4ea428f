#pragma once

#include "compute/device.hpp"
#include "compute/texel.hpp"
#include "core/video_format.hpp"

#include <optional>

namespace pixelmill {

enum class Storage {
    image,          ///< A real image2d_t.
    emulated_image, ///< A buffer that holds a header with the size, and then packed rows.
    packed,         ///< Packed rows alone, for kernels that take a pointer to pixels.
};

struct SurfaceSpec {
    Size size;
    Texel texel = Texel::rgba8;
    Storage storage = Storage::emulated_image;
    int margin = 0; ///< Rows of zeros before and after a packed buffer, which a kernel may read.
    /// If set, it holds a frame of this format in place of texels, with its planes packed one after another.
    std::optional<VideoFormat> planes;

    [[nodiscard]] int texel_bytes() const;
    [[nodiscard]] std::size_t header_bytes() const;
    /// Of the pixels, after the header.
    [[nodiscard]] std::size_t bytes() const;
    bool operator==(const SurfaceSpec&) const = default;
};

/// A picture on the device. Copies refer to the same pixels.
class Surface {
public:
    Surface(Device& device, const SurfaceSpec& spec);

    [[nodiscard]] const SurfaceSpec& spec() const { return spec_; }
    [[nodiscard]] const cl::Memory& memory() const;

    /// Fills it with opaque grey, from 0 for black to 1 for white.
    void clear(const cl::CommandQueue& queue, float level, cl::Event* done) const;
    /// Both must be buffers of one spec.
    void copy_from(const cl::CommandQueue& queue, const Surface& source, cl::Event* done) const;

private:
    SurfaceSpec spec_;
    cl::Image2D image_;
    cl::Buffer buffer_;
};

} // namespace pixelmill
