#include "pictures/codecs/profiles.hpp"

#include "pictures/codecs/formats.hpp"
#include "pictures/codecs/samples.hpp"

#include <lcms2.h>

namespace pixelmill {
namespace {

using Profile = Handle<void, cmsCloseProfile>;
using Transform = Handle<void, cmsDeleteTransform>;
using Curve = Handle<cmsToneCurve, cmsFreeToneCurve>;

/// Null if the bytes are no profile of this colour space.
Profile open_profile(std::string_view bytes, cmsColorSpaceSignature space) {
    Profile profile(bytes.empty() ? nullptr : cmsOpenProfileFromMem(bytes.data(), bytes.size()));
    return profile && cmsGetColorSpace(profile.get()) == space ? std::move(profile) : nullptr;
}

std::string bytes_of(const Profile& profile) {
    cmsUInt32Number size = 0;
    if (!profile || !cmsSaveProfileToMem(profile.get(), nullptr, &size))
        return {};
    std::string bytes(size, '\0');
    cmsSaveProfileToMem(profile.get(), bytes.data(), &size);
    // Its creation date would make each run's output differ, so every profile gets 1 January 2000.
    constexpr std::string_view date("\x07\xD0\0\1\0\1\0\0\0\0\0\0", 12);
    return bytes.replace(24, date.size(), date);
}

Curve make_curve(std::optional<double> gamma) {
    constexpr std::array srgb{2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    return Curve(gamma ? cmsBuildGamma(nullptr, *gamma)
                       : cmsBuildParametricToneCurve(nullptr, 4, srgb.data()));
}

Profile rgb_profile(const Chromaticities& points, cmsToneCurve* curve) {
    const auto point = [&](int index) { return cmsCIExyY{points.at(index)[0], points.at(index)[1], 1}; };
    const cmsCIExyYTRIPLE primaries{point(0), point(1), point(2)};
    const cmsCIExyY white = point(3);
    const std::array curves{curve, curve, curve};
    return Profile(curve ? cmsCreateRGBProfile(&white, &primaries, curves.data()) : nullptr);
}

/// Returns the profile if it fits `model`. Otherwise converts it between grey and RGB, keeping its tone
/// curve. Empty if that is not possible.
std::string profile_for(PixelFormat::Model model, std::string_view bytes) {
    const bool grey = model == PixelFormat::Model::grey;
    if (open_profile(bytes, grey ? cmsSigGrayData : cmsSigRgbData))
        return std::string(bytes);
    const Profile other = open_profile(bytes, grey ? cmsSigRgbData : cmsSigGrayData);
    auto* curve = static_cast<cmsToneCurve*>(
        other ? cmsReadTag(other.get(), grey ? cmsSigGreenTRCTag : cmsSigGrayTRCTag) : nullptr);
    if (!curve)
        return {};
    return bytes_of(grey ? Profile(cmsCreateGrayProfile(cmsD50_xyY(), curve))
                         : rgb_profile(srgb_chromaticities, curve));
}

/// Null if the profile is unusable.
Transform transform_to_srgb(const Profile& from, cmsUInt32Number from_layout, cmsUInt32Number to_layout,
                            cmsUInt32Number flags) {
    const Profile to(T_COLORSPACE(to_layout) == PT_GRAY
                         ? cmsCreateGrayProfile(cmsD50_xyY(), make_curve({}).get())
                         : cmsCreate_sRGBProfile());
    if (!from || !to)
        return nullptr;
    // For a version 4 profile, Little CMS would apply black point compensation. That darkens CMYK pictures,
    // since the usual tools make them without it.
    cmsSetProfileVersion(to.get(), 2.4);
    return Transform(
        cmsCreateTransform(from.get(), from_layout, to.get(), to_layout, INTENT_PERCEPTUAL, flags));
}

cmsUInt32Number sample_layout(cmsUInt32Number space, int colours, bool alpha, int depth) {
    return COLORSPACE_SH(space) | CHANNELS_SH(colours) | EXTRA_SH(alpha ? 1 : 0) | BYTES_SH(depth / 8);
}

void tag_as_srgb(Colour& colour) {
    colour.primaries = Primaries::bt709;
    colour.transfer = Transfer::srgb;
}

template <typename Sample>
void subtract_inks(const CmykPicture& picture, Frame& frame) {
    constexpr std::uint32_t most = std::numeric_limits<Sample>::max();
    const auto unprinted = [&](Sample ink) { return picture.inverted ? ink : most - ink; };
    const auto* from = reinterpret_cast<const Sample*>(picture.samples.data());
    Sample* to = row_of<Sample>(frame, 0);
    for (std::size_t pixel = 0; pixel < picture.size.area(); ++pixel, from += picture.alpha ? 5 : 4) {
        for (int channel = 0; channel < 3; ++channel)
            *to++ = (unprinted(from[channel]) * unprinted(from[3]) + most / 2) / most;
        if (picture.alpha)
            *to++ = from[4];
    }
}

} // namespace

std::string make_rgb_profile(const Chromaticities& chromaticities, std::optional<double> gamma) {
    return bytes_of(rgb_profile(chromaticities, make_curve(gamma).get()));
}

std::string profile_to_store(const VideoFormat& format) {
    const Colour& colour = format.colour;
    if (colour.icc_profile)
        return profile_for(format.pixels.model, *colour.icc_profile);

    constexpr auto cinema_p3 = static_cast<Primaries>(11);
    constexpr auto linear = static_cast<Transfer>(8);
    Chromaticities points = srgb_chromaticities;
    if (colour.primaries == Primaries::bt2020)
        points = {{{0.708, 0.292}, {0.17, 0.797}, {0.131, 0.046}, points[3]}};
    else if (colour.primaries == Primaries::p3 || colour.primaries == cinema_p3)
        points = {{{0.68, 0.32}, {0.265, 0.69}, {0.15, 0.06}, points[3]}};
    if (colour.hdr() || (points == srgb_chromaticities && colour.transfer != linear))
        return {};
    return profile_for(
        format.pixels.model,
        make_rgb_profile(points, colour.transfer == linear ? std::optional(1.0) : std::nullopt));
}

void attach_profile(Frame& frame, std::string_view profile) {
    if (std::string fitting = profile_for(frame.format.pixels.model, profile); !fitting.empty())
        frame.format.colour.icc_profile = std::make_shared<const std::string>(std::move(fitting));
}

bool differs_from_srgb(std::string_view profile) {
    const Transform transform =
        transform_to_srgb(open_profile(profile_for(PixelFormat::Model::rgb, profile), cmsSigRgbData),
                          TYPE_RGB_8, TYPE_RGB_8, cmsFLAGS_NOOPTIMIZE);
    if (!transform)
        return false;
    // The many profiles that are called sRGB differ in their rounding.
    constexpr std::array<std::uint8_t, 21> probes{16, 16, 16,  64, 64, 64, 128, 128, 128, 220, 60,
                                                  60, 60, 220, 60, 60, 60, 220, 250, 250, 250};
    std::array<std::uint8_t, probes.size()> converted{};
    cmsDoTransform(transform.get(), probes.data(), converted.data(), probes.size() / 3);
    return !std::ranges::equal(probes, converted,
                               [](int one, int other) { return std::abs(one - other) <= 1; });
}

void convert_to_srgb(Frame& frame) {
    const auto profile = std::exchange(frame.format.colour.icc_profile, nullptr);
    if (!profile || !differs_from_srgb(*profile))
        return;
    const PixelFormat& pixels = frame.format.pixels;
    const bool grey = pixels.model == PixelFormat::Model::grey;
    const auto layout =
        sample_layout(grey ? PT_GRAY : PT_RGB, grey ? 1 : 3, pixels.has_alpha(), pixels.depth);
    const Transform transform = transform_to_srgb(
        open_profile(*profile, grey ? cmsSigGrayData : cmsSigRgbData), layout, layout,
        pixels.depth > 8 ? cmsFLAGS_NOOPTIMIZE : 0); // Its tables are too coarse for 16 bits.
    if (!transform || pixels != interleaved_pixels(channel_count(pixels), pixels.sample_bytes() * 8))
        throw Error("its colours cannot be converted from its ICC profile");
    for (int y = 0; y < frame.format.size.height; ++y)
        cmsDoTransform(transform.get(), row_of(frame, y), row_of(frame, y), frame.format.size.width);
    tag_as_srgb(frame.format.colour);
}

Frame cmyk_to_srgb(const CmykPicture& picture, FramePool& pool) {
    Frame frame = make_interleaved(pool, picture.size, picture.alpha ? 4 : 3, picture.depth);
    const Transform transform = transform_to_srgb(
        open_profile(picture.profile, cmsSigCmykData),
        sample_layout(PT_CMYK, 4, picture.alpha, picture.depth) | FLAVOR_SH(picture.inverted ? 1 : 0),
        sample_layout(PT_RGB, 3, picture.alpha, picture.depth), cmsFLAGS_COPY_ALPHA);
    if (transform)
        cmsDoTransform(transform.get(), picture.samples.data(), row_of(frame, 0), picture.size.area());
    else
        with_sample_type(picture.depth,
                         [&]<typename Sample>(Sample) { subtract_inks<Sample>(picture, frame); });
    tag_as_srgb(frame.format.colour);
    return frame;
}

std::array<std::array<float, 3>, 3> matrix_to_srgb(const Chromaticities& chromaticities) {
    const Curve linear = make_curve(1);
    const Profile from = rgb_profile(chromaticities, linear.get());
    const Profile to = rgb_profile(srgb_chromaticities, linear.get());
    const Transform transform(from ? cmsCreateTransform(from.get(), TYPE_RGB_FLT, to.get(), TYPE_RGB_FLT,
                                                        INTENT_RELATIVE_COLORIMETRIC, 0)
                                   : nullptr);
    if (!transform)
        throw Error("its chromaticities describe no colour space");

    // Each column is what a little more of one primary adds to grey. Pure primaries might be clipped.
    constexpr float grey = 0.5F, step = 0.0625F;
    std::array<std::array<float, 3>, 3> matrix{};
    for (std::size_t column = 0; column < 3; ++column) {
        std::array colour{grey, grey, grey};
        colour.at(column) += step;
        cmsDoTransform(transform.get(), colour.data(), colour.data(), 1);
        for (std::size_t row = 0; row < 3; ++row)
            matrix.at(row).at(column) = (colour.at(row) - grey) / step;
    }
    return matrix;
}

} // namespace pixelmill
