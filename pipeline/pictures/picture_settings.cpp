#include "pictures/picture_settings.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

#include <fmt/ranges.h>

#include <cmath>

namespace pixelmill {
namespace {

using Option = std::pair<const std::string, std::string>;

int number_up_to(int most, const Option& option) {
    const double number = parse_number(option.second).value_or(-1);
    if (number < 0 || number > most)
        throw UsageError("{} must be from 0 to {}, not '{}'", option.first, most, option.second);
    return static_cast<int>(std::lround(number));
}

template <typename Choice>
Choice choice_among(const std::vector<std::string>& names, const Option& option) {
    if (std::ranges::find(names, option.second) == names.end())
        throw UsageError("{} must be one of {}, not '{}'", option.first, fmt::join(names, ", "),
                         option.second);
    return named<Choice>(names, option.second);
}

PixelFormat yuv_with(PictureSettings::Chroma chroma, int depth) {
    using enum PictureSettings::Chroma;
    return pixels::planar_yuv(depth, chroma != yuv444, chroma == yuv420);
}

PixelFormat jpeg_pixels(const PixelFormat& own, const PictureSettings& settings) {
    if (own.model == PixelFormat::Model::grey)
        return pixels::grey8;
    return settings.chroma ? yuv_with(*settings.chroma, 8)
                           : pixels::planar_yuv(8, own.chroma_shift_x, own.chroma_shift_y);
}

PixelFormat heif_pixels(const VideoFormat& offered, const PictureSettings& settings) {
    const int depth = offered.pixels.depth > 8 || offered.colour.hdr() ? 10 : 8;
    PixelFormat result = settings.lossless
                             ? pixels::planar_rgb(depth)
                             : yuv_with(settings.chroma.value_or(PictureSettings::Chroma::yuv420), depth);
    if (offered.pixels.has_alpha())
        result.channels[3] = {.plane = 3, .step = 1};
    return result;
}

PixelFormat picture_pixels(const VideoFormat& offered, PictureFormat format,
                           const PictureSettings& settings) {
    const PixelFormat& own = offered.pixels;
    const int alpha = own.has_alpha() ? 1 : 0;
    switch (format) {
    case PictureFormat::jpeg:
        return jpeg_pixels(own, settings);
    case PictureFormat::webp:
        return interleaved_pixels(3 + alpha, 8);
    case PictureFormat::heic:
    case PictureFormat::avif:
        return heif_pixels(offered, settings);
    case PictureFormat::exr:
        return interleaved_pixels(3 + alpha, 16);
    default:
        return interleaved_pixels((own.model == PixelFormat::Model::grey ? 1 : 3) + alpha,
                                  own.depth > 8 ? 16 : 8);
    }
}

} // namespace

bool is_picture_setting(const std::string& key) {
    return key == "quality" || key == "lossless" || key == "chroma" || key == "compression_level" ||
           key == "compression_algo";
}

PictureSettings parse_picture_settings(const std::map<std::string, std::string>& options) {
    PictureSettings settings;
    for (const Option& option : options) {
        if (option.first == "quality")
            settings.quality = number_up_to(100, option);
        else if (option.first == "lossless")
            settings.lossless = choice_among<int>({"0", "1", "false", "true"}, option) % 2 == 1;
        else if (option.first == "chroma")
            settings.chroma = choice_among<PictureSettings::Chroma>({"420", "422", "444"}, option);
        else if (option.first == "compression_level")
            settings.compression_level = number_up_to(9, option);
        else
            settings.tiff_compression =
                choice_among<PictureSettings::TiffCompression>({"packbits", "raw", "lzw", "deflate"}, option);
    }
    return settings;
}

VideoFormat fit_picture(const VideoFormat& offered, PictureFormat format, const PictureSettings& settings) {
    VideoFormat result = offered.stored_as(picture_pixels(offered, format, settings));
    result.field_order = FieldOrder::progressive;
    result.chroma_siting = ChromaSiting::centre; // As libjpeg and libheif take it to be.

    Colour& colour = result.colour;
    if (format != PictureFormat::heic && format != PictureFormat::avif)
        colour = colour.tone_mapped();
    colour.full_range = true;
    if (result.pixels.model == PixelFormat::Model::yuv)
        colour.matrix = colour.hdr() ? Matrix::bt2020 : Matrix::bt470bg;
    return result;
}

} // namespace pixelmill
