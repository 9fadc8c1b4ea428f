#pragma once

#include "core/frame.hpp"

#include <cstddef>

namespace pixelmill {

/// A rectangle that is cut out of a frame by moving its pointers. Its corner splits no chroma sample.
struct CropView {
    int left = 0;
    int top = 0;
    Size size;

    /// The result shares the pixels.
    [[nodiscard]] Frame of(Frame frame) const {
        const PixelFormat& pixels = frame.format.pixels;
        for (int number = 0; number < pixels.plane_count(); ++number) {
            Plane& plane = frame.planes[number];
            plane.data +=
                std::ptrdiff_t{pixels.rows(number, top)} * plane.stride + pixels.row_bytes(number, left);
        }
        frame.format.size = size;
        return frame;
    }
};

} // namespace pixelmill
