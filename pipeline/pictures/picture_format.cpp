#include "pictures/picture_format.hpp"

#include "core/text.hpp"

#include <array>
#include <map>

namespace pixelmill {
namespace {

/// The file's first box lists its brands, four letters each.
std::optional<PictureFormat> format_of_brands(std::string_view start) {
    const std::string_view box = start.substr(0, static_cast<unsigned char>(start[3]));
    const auto has = [&](std::string_view brand) {
        for (std::size_t at = 8; at < box.size(); at += 4)
            if (box.substr(at, 4) == brand)
                return true;
        return false;
    };
    if (has("avis") || has("msf1"))
        return std::nullopt;
    if (has("avif"))
        return PictureFormat::avif;
    if (has("heic") || has("heix") || has("mif1"))
        return PictureFormat::heic;
    return std::nullopt;
}

} // namespace

std::string_view name_of(PictureFormat format) {
    constexpr std::array names{"JPEG", "PNG", "WebP", "TIFF", "HEIC", "AVIF", "EXR"};
    return names.at(static_cast<std::size_t>(format));
}

std::optional<PictureFormat> picture_format_for_extension(std::string_view extension) {
    using enum PictureFormat;
    static const std::map<std::string, PictureFormat> formats{
        {".jpg", jpeg},  {".jpeg", jpeg}, {".jpe", jpeg},  {".jfif", jpeg}, {".png", png},
        {".webp", webp}, {".tif", tiff},  {".tiff", tiff}, {".heic", heic}, {".heif", heic},
        {".hif", heic},  {".avif", avif}, {".exr", exr}};
    const auto found = formats.find(lower_case(extension));
    return found != formats.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<PictureFormat> picture_format_of_contents(std::string_view start) {
    using namespace std::string_view_literals;
    if (start.size() < 12)
        return std::nullopt;
    if (start.starts_with("\xFF\xD8\xFF"))
        return PictureFormat::jpeg;
    if (start.starts_with("\x89PNG"))
        return PictureFormat::png;
    if (start.starts_with("RIFF") && start.substr(8, 4) == "WEBP")
        return PictureFormat::webp;
    for (const std::string_view signature : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv})
        if (start.starts_with(signature))
            return PictureFormat::tiff;
    if (start.starts_with("v/1\x01"))
        return PictureFormat::exr;
    return start.substr(4, 4) == "ftyp" ? format_of_brands(start) : std::nullopt;
}

} // namespace pixelmill
