#include "core/video_format.hpp"

#include "core/error.hpp"

#include <algorithm>
#include <cmath>

namespace pixelmill {

void require_frame_size(Size size, std::string_view what) {
    if (size.width < 1 || size.height < 1 || size.width > max_frame_side || size.height > max_frame_side)
        throw Error("{}: a frame of {}x{} is outside the limit of 1 to {} pixels a side", what, size.width,
                    size.height, max_frame_side);
}

std::optional<Orientation> exif_orientation(long code) {
    if (code < 1 || code > 8)
        return std::nullopt;
    const long turn = (code - 1) % 4;
    return Orientation{.transpose = code > 4, .mirror_x = turn == 1 || turn == 2, .mirror_y = turn >= 2};
}

Matrix customary_matrix(Size size) {
    return size.width >= 1280 || size.height > 576 ? Matrix::bt709 : Matrix::bt601;
}

VideoFormat VideoFormat::upright() const {
    VideoFormat result = *this;
    result.orientation = {};
    if (orientation.transpose) {
        result.size = {size.height, size.width};
        result.sample_aspect = {sample_aspect.den, sample_aspect.num};
    }
    return result;
}

VideoFormat VideoFormat::in_square_pixels() const {
    VideoFormat result = *this;
    const double width = std::round(size.width * sample_aspect.value());
    result.size.width = static_cast<int>(std::clamp<double>(width, 1, max_frame_side));
    result.sample_aspect = {1, 1};
    return result;
}

VideoFormat VideoFormat::stored_as(const PixelFormat& other) const {
    VideoFormat result = *this;
    result.pixels = other;
    result.original_pixels.reset();
    if (other.chroma_shift_x != pixels.chroma_shift_x || other.chroma_shift_y != pixels.chroma_shift_y)
        result.chroma_siting = ChromaSiting::left;
    if (other.depth == 8)
        result.colour = colour.tone_mapped();

    Colour& tags = result.colour;
    if (other.model == PixelFormat::Model::rgb) {
        tags.matrix = Matrix::rgb;
        tags.full_range = true;
    } else if (other.model != pixels.model) {
        if (tags.matrix == Matrix::rgb)
            tags.matrix = tags.primaries == Primaries::bt2020 ? Matrix::bt2020 : customary_matrix(size);
        tags.full_range = other.model == PixelFormat::Model::grey;
    }
    return result;
}

} // namespace pixelmill
