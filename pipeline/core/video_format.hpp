#pragma once

#include "core/colour.hpp"
#include "core/pixel_format.hpp"
#include "core/time.hpp"

#include <string_view>

namespace pixelmill {

/// No frame, at any point of a chain, is wider or higher.
inline constexpr int max_frame_side = 16384;

/// Throws Error, naming `what`, unless both sides are from 1 to max_frame_side.
void require_frame_size(Size size, std::string_view what);

enum class FieldOrder { progressive, top_first, bottom_first };

/// What turns a stored picture upright: first the transposition, then the mirrors.
struct Orientation {
    bool transpose = false;
    bool mirror_x = false; ///< Left and right change places.
    bool mirror_y = false;
    bool operator==(const Orientation&) const = default;
};

/// For one of EXIF's and TIFF's codes, 1 to 8.
std::optional<Orientation> exif_orientation(long code);

/// Everything about a frame that a plan depends on.
struct VideoFormat {
    Size size; ///< As stored, before `orientation`.
    PixelFormat pixels;
    Colour colour;
    Rational sample_aspect{1, 1};
    FieldOrder field_order = FieldOrder::progressive;
    Orientation orientation;

    /// Width over height, as players show the picture.
    [[nodiscard]] double shape() const { return size.width * sample_aspect.value() / size.height; }

    /// With the width that shows the same shape in square pixels.
    [[nodiscard]] VideoFormat in_square_pixels() const;

    /// The same picture in other pixels, with the matrix and range that players assume for them.
    /// HDR becomes SDR where the pixels hold only 8 bits.
    [[nodiscard]] VideoFormat stored_as(const PixelFormat& other) const;
    bool operator==(const VideoFormat&) const = default;
};

/// The matrix that players assume for untagged video: BT.709 for HD and BT.601 below it.
Matrix customary_matrix(Size size);

} // namespace pixelmill
