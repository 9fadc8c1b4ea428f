#include "av/input/container_crop.hpp"

#include "av/libav_versions.hpp"
#include "av/mp4_boxes.hpp"

#include <endian.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace pixelmill {
namespace {

bool leaves_a_picture(const CropMargins& crop, const AVCodecParameters& codec) {
    return std::int64_t{crop.left} + crop.right < codec.width &&
           std::int64_t{crop.top} + crop.bottom < codec.height;
}

/// `clap` holds four fractions: the width and height that are shown, and how far their centre is from the
/// picture's.
CropMargins read_clean_aperture(const ReadAt& read, std::int64_t file_bytes, AVStream& video) {
    const auto moov = mp4::find(read, mp4::whole_file(file_bytes), {"moov"});
    const auto path = moov ? mp4::path_to_sample_entry(read, *moov, video.id) : std::vector<mp4::Box>();
    const auto clap = path.empty() ? std::nullopt : mp4::find(read, path.back(), {"clap"});
    if (!clap || clap->end - clap->body < 32)
        return {};

    const auto fraction = [&](std::int64_t index) {
        const std::int64_t at = clap->body + 8 * index;
        return static_cast<std::int32_t>(big_endian(read(at, 4))) /
               static_cast<double>(big_endian(read(at + 4, 4)));
    };
    const auto margins = [](int side, double shown, double offset) {
        using Pair = std::pair<std::uint32_t, std::uint32_t>;
        if (!(shown >= 1 && shown <= side && std::isfinite(offset)))
            return Pair();
        const double hidden = side - std::round(shown);
        const double before = std::clamp(std::floor(hidden / 2 + offset), 0.0, hidden);
        return Pair(before, hidden - before);
    };
    CropMargins crop;
    std::tie(crop.left, crop.right) = margins(video.codecpar->width, fraction(0), fraction(2));
    std::tie(crop.top, crop.bottom) = margins(video.codecpar->height, fraction(1), fraction(3));
    // Without `pasp`, libavformat takes the smaller size in the track's header for stretched pixels.
    if (crop != CropMargins{} && !mp4::find(read, path.back(), {"pasp"}))
        video.sample_aspect_ratio = {0, 1};
    return crop;
}

namespace ebml {

enum Id : std::uint32_t {
    segment = 0x18538067,
    cluster = 0x1F43B675,
    tracks = 0x1654AE6B,
    track_entry = 0xAE,
    video = 0xE0,
    pixel_width = 0xB0,
    pixel_height = 0xBA,
    crop_bottom = 0x54AA,
    crop_top = 0x54BB,
    crop_left = 0x54CC,
    crop_right = 0x54DD,
};

/// An element's content, as offsets in the file.
struct Content {
    std::int64_t start = 0;
    std::int64_t end = 0;
};

/// The first element with that ID. The search ends at the first cluster, since the headers come before it.
std::optional<Content> find(const ReadAt& read, Content parent, Id id) {
    // IDs and sizes start with as many zero bits as they have further bytes.
    const auto take_number = [&] {
        const int length = 1 + std::countl_zero(static_cast<std::uint8_t>(big_endian(read(parent.start, 1))));
        parent.start += length;
        return length > 8 ? "" : read(parent.start - length, length);
    };
    while (parent.start < parent.end) {
        const std::uint64_t found = big_endian(take_number());
        const std::string size = take_number();
        if (found == 0 || found == cluster || size.empty())
            break;
        const auto bytes = static_cast<std::int64_t>(big_endian(size) & ((1ULL << 7 * size.size()) - 1));
        if (found == id)
            return Content{parent.start, std::min(parent.start + bytes, parent.end)};
        parent.start += bytes;
    }
    return std::nullopt;
}

std::uint32_t number(const ReadAt& read, Content parent, Id id) {
    const Content content = find(read, parent, id).value_or(Content{});
    const int length = static_cast<int>(std::clamp<std::int64_t>(content.end - content.start, 0, 8));
    return length ? std::min<std::uint64_t>(big_endian(read(content.start, length)), UINT32_MAX) : 0;
}

/// The `Video` element of the track that has `earlier` tracks before it.
std::optional<Content> video_settings(const ReadAt& read, std::int64_t file_bytes, int earlier) {
    auto rest = find(read, {0, file_bytes}, segment);
    rest = rest ? find(read, *rest, tracks) : rest;
    while (const auto entry = rest ? find(read, *rest, track_entry) : rest) {
        if (earlier-- == 0)
            return find(read, *entry, video);
        rest->start = entry->end;
    }
    return std::nullopt;
}

} // namespace ebml

CropMargins read_pixel_crop(const ReadAt& read, std::int64_t file_bytes, AVStream& video) {
    const auto settings = ebml::video_settings(read, file_bytes, video.index);
    const auto number = [&](ebml::Id id) { return settings ? ebml::number(read, *settings, id) : 0; };
    const CropMargins crop{number(ebml::crop_top), number(ebml::crop_bottom), number(ebml::crop_left),
                           number(ebml::crop_right)};
    // If the sizes differ, the bitstream has a crop of its own, and the container only repeats it.
    const std::int64_t width = video.codecpar->width;
    const std::int64_t height = video.codecpar->height;
    if (number(ebml::pixel_width) != width || number(ebml::pixel_height) != height ||
        !leaves_a_picture(crop, *video.codecpar))
        return {};

    // The display size is that of the cropped picture, but libavformat has compared it with the whole one.
    // Tools that add a crop often leave the display size at the whole picture's, so square pixels stay so.
    if (AVRational& aspect = video.sample_aspect_ratio; is_positive(aspect) && aspect.num != aspect.den)
        av_reduce(&aspect.num, &aspect.den, aspect.num * width * (height - crop.top - crop.bottom),
                  aspect.den * height * (width - crop.left - crop.right), UINT16_MAX);
    return crop;
}

/// Side data is little-endian.
CropMargins swapped_if_big_endian(const CropMargins& crop) {
    return {le32toh(crop.top), le32toh(crop.bottom), le32toh(crop.left), le32toh(crop.right)};
}

} // namespace

void read_container_crop(const AVFormatContext& context, AVStream& video) {
    const std::string_view format = context.iformat->name;
    const bool matroska = format.starts_with("matroska");
    AVIOContext* const file = context.pb;
    if (demuxers_read_crop || !(matroska || format.starts_with("mov")) || !file ||
        !(file->seekable & AVIO_SEEKABLE_NORMAL))
        return;

    const ReadAt read = [&](std::int64_t offset, int count) {
        std::string bytes(count, '\0');
        if (avio_seek(file, offset, SEEK_SET) < 0)
            return std::string();
        bytes.resize(std::max(0, avio_read(file, reinterpret_cast<unsigned char*>(bytes.data()), count)));
        return bytes;
    };
    const std::int64_t place = avio_tell(file);
    const CropMargins crop = (matroska ? read_pixel_crop : read_clean_aperture)(read, avio_size(file), video);
    if (const std::int64_t result = avio_seek(file, place, SEEK_SET); result < 0)
        check(static_cast<int>(result), "cannot seek in", "the input");
    if (crop != CropMargins{})
        add_side_data(video, frame_cropping_data, struct_bytes(swapped_if_big_endian(crop)));
}

CropMargins container_crop(const Track& video) {
    const auto crop =
        swapped_if_big_endian(struct_from<CropMargins>(video.side_data_bytes(frame_cropping_data)));
    return leaves_a_picture(crop, *video.codec) ? crop : CropMargins{};
}

} // namespace pixelmill
