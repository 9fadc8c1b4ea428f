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

/// Where a subsampled chroma sample lies among the pixels that share it, in the order of H.273's
/// Chroma420SampleLocType. `left` is level with the left column, and half-way between the two rows.
enum class ChromaSiting { left, centre, top_left, top, bottom_left, bottom };

/// The 360-degree projection and the stereo 3D layout. Each is empty, or holds bytes that only the av layer
/// reads.
struct SpatialTags {
    std::string projection;
    std::string stereo;
    bool operator==(const SpatialTags&) const = default;
};

/// Data in the source's bitstream that is lost in decoding.
struct ExtraLayers {
    bool second_view = false; ///< Of multiview video. HEVC keeps alpha in the same way.
    bool dolby_vision = false;
    bool hdr10_plus = false;
    bool operator==(const ExtraLayers&) const = default;
};

/// Everything about a frame that a plan depends on.
struct VideoFormat {
    Size size; ///< As stored, before `orientation`.
    PixelFormat pixels;
    Colour colour;
    Rational sample_aspect{1, 1};
    FieldOrder field_order = FieldOrder::progressive;
    Orientation orientation;
    ChromaSiting chroma_siting = ChromaSiting::left;
    /// A pixel's colour may have reached this many columns and rows beyond the pixels that share its chroma
    /// sample, because chroma has been resampled or moved. A mask covers that much more.
    Size colour_spread;
    SpatialTags spatial;
    ExtraLayers extra_layers;
    /// libav's number for the pixel format of `Frame::original`. No filter's result has one.
    std::optional<int> original_pixels;

    /// Width over height, as players show the picture.
    [[nodiscard]] double shape() const { return size.width * sample_aspect.value() / size.height; }

    /// Once the picture has been turned upright.
    [[nodiscard]] VideoFormat upright() const;

    /// With the width that shows the same shape in square pixels.
    [[nodiscard]] VideoFormat in_square_pixels() const;

    /// The same picture in other pixels, with the matrix, range and siting that players assume for them.
    /// HDR becomes SDR where the pixels hold only 8 bits.
    [[nodiscard]] VideoFormat stored_as(const PixelFormat& other) const;
    bool operator==(const VideoFormat&) const = default;
};

/// The matrix that players assume for untagged video: BT.709 for HD and BT.601 below it.
Matrix customary_matrix(Size size);

} // namespace pixelmill
