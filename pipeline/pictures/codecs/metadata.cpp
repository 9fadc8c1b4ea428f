#include "pictures/codecs/metadata.hpp"

#include "core/embedded_picture.hpp"
#include "pictures/codecs/xmp.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

bool contains_any(std::string_view bytes, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts,
                               [&](std::string_view part) { return bytes.find(part) != std::string::npos; });
}

/// If the chain has a mask, a value is kept only if it cannot hold a picture: it is text, or very short.
bool is_unwanted(Exif::Tag tag, const Exif::Value& value, bool masked) {
    constexpr std::size_t longest_binary = 128;
    const std::string_view bytes = value.bytes;
    const std::size_t text_end = bytes.find('\0');
    if (value.type == Exif::Value::Type::text && bytes.find_first_not_of('\0', text_end) == std::string::npos)
        return may_hold_picture(bytes.substr(0, text_end), masked) || (masked && tag == Exif::maker_note);
    return may_hold_picture(bytes, false) ||
           (masked && (tag == Exif::maker_note || bytes.size() > longest_binary));
}

Exif exif_to_write(const PictureInfo& original, Size size, bool masked) {
    using Type = Exif::Value::Type;
    Exif exif(original.exif);
    exif.erase_if([&](Exif::Tag tag, const Exif::Value& value) { return is_unwanted(tag, value, masked); });
    if (exif.has(Exif::orientation))
        exif.set(Exif::orientation, Type::uint16, 1);
    if (exif.has(Exif::width) || exif.has(Exif::height)) {
        exif.set(Exif::width, Type::uint32, size.width);
        exif.set(Exif::height, Type::uint32, size.height);
    }
    return exif;
}

} // namespace

Metadata metadata_to_write(const PictureWriteOptions& options, Size size) {
    if (!options.original)
        return {};
    const PictureInfo& original = *options.original;
    Metadata metadata{.exif = exif_to_write(original, size, options.masked),
                      .resolution = original.resolution};

    // WebP, HEIC and AVIF have no other place for the resolution.
    const bool only_in_exif = options.format == PictureFormat::webp ||
                              options.format == PictureFormat::heic || options.format == PictureFormat::avif;
    if (original.resolution && (only_in_exif || metadata.exif.has(Exif::x_resolution))) {
        constexpr int inch = 2;
        metadata.exif.set(Exif::x_resolution, Exif::Value::Type::fraction, original.resolution->x);
        metadata.exif.set(Exif::y_resolution, Exif::Value::Type::fraction, original.resolution->y);
        metadata.exif.set(Exif::resolution_unit, Exif::Value::Type::uint16, inch);
    }

    if (!original.xmp.empty()) {
        metadata.xmp = xmp_to_write(original.xmp, size, options.masked);
        if (metadata.xmp.empty())
            options.warn("the input's XMP is damaged, so it is left out");
    }

    // IPTC's datasets 2:202 and 8:10 are a preview and the picture itself.
    if (!options.masked && !may_hold_picture(original.iptc, false) &&
        !contains_any(original.iptc, {"\x1C\x02\xCA", "\x1C\x08\x0A"}))
        metadata.iptc = original.iptc;
    return metadata;
}

void note_extra_pictures(std::string_view description, PictureInfo& info) {
    if (contains_any(description, {"hdr-gain-map", "HDRGainMap", "hdrgainmap", "iso:ts:21496"}))
        info.left_out.insert("a gain map");
    if (contains_any(description, {"photos/1.0/depthmap", "photos/dd/1.0/depthmap", "ns.apple.com/depthData",
                                   "DualShot_DepthMap"}))
        info.left_out.insert("a depth map");
    if (contains_any(description, {"MotionPhoto=\"1", "MotionPhoto='1", "MotionPhoto>1", "MicroVideoOffset",
                                   "MotionPhoto_Data", "ftypmp4", "ftypiso", "ftypqt"}))
        info.left_out.insert("a motion photo's video");
}

std::string_view without_exif_label(std::string_view block) {
    return block.substr(block.starts_with(std::string_view("Exif\0\0", 6)) ? 6 : 0);
}

std::optional<Resolution> make_resolution(double x, double y, double units_per_inch) {
    const Resolution resolution{x * units_per_inch, y * units_per_inch};
    const auto plausible = [](double value) { return value >= 1 && value <= 65535; };
    return plausible(resolution.x) && plausible(resolution.y) ? std::optional(resolution) : std::nullopt;
}

std::optional<Resolution> resolution_in(const Exif& exif) {
    const double unit = exif.number(Exif::resolution_unit).value_or(2);
    if (unit != 2 && unit != 3) // Inches and centimetres.
        return std::nullopt;
    return make_resolution(exif.number(Exif::x_resolution).value_or(0),
                           exif.number(Exif::y_resolution).value_or(0), unit == 3 ? 2.54 : 1);
}

} // namespace pixelmill
