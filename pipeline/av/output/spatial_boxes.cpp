#include "av/output/spatial_boxes.hpp"

#include "av/mp4_boxes.hpp"
#include "av/output/muxer.hpp"
#include "core/error.hpp"

extern "C" {
#include <libavutil/avstring.h>
#include <libavutil/intreadwrite.h>
}

#include <fstream>
#include <span>

namespace pixelmill {
namespace {

constexpr std::uint32_t first_track_id = 1;

ReadAt reader_of(const std::string& bytes) {
    return [&bytes](std::size_t offset, int count) {
        return bytes.substr(std::min(offset, bytes.size()), count);
    };
}

template <typename T>
T expected_box(const std::optional<T>& box) {
    if (!box)
        throw Error("cannot add the 360° and stereo tags: the muxer wrote an index of an unknown form");
    return *box;
}

std::vector<mp4::Box> first_video_entry(const std::string& bytes) {
    const ReadAt read = reader_of(bytes);
    const mp4::Box moov = expected_box(mp4::find(read, mp4::whole_file(std::ssize(bytes)), {"moov"}));
    const auto path = mp4::path_to_sample_entry(read, moov, first_track_id);
    return expected_box(path.empty() ? std::nullopt : std::optional(path));
}

/// The boxes as the MP4 muxer writes them. They do not depend on the codec, so this uses one that MP4 holds.
std::string boxes_in_mp4(Track video) {
    const auto codec = make_codec_parameters();
    codec->codec_type = AVMEDIA_TYPE_VIDEO;
    codec->codec_id = AV_CODEC_ID_MJPEG;
    codec->width = video.codec->width;
    codec->height = video.codec->height;
    video.codec = codec;
    Muxer muxer({.format = av_guess_format("mp4", nullptr, nullptr),
                 .settings = {{"movflags", "empty_moov"}, {"strict", "unofficial"}}});
    muxer.add(video);
    muxer.start();
    muxer.finish();

    const std::string bytes = muxer.take_bytes();
    const mp4::Box entry = first_video_entry(bytes).back();
    std::string boxes;
    for (const char* type : {"st3d", "sv3d"})
        if (const auto box = mp4::find(reader_of(bytes), entry, {type}))
            boxes += bytes.substr(box->start, box->end - box->start);
    return boxes;
}

/// Puts `boxes` into the first track's sample entry, and takes as many bytes off the end of its title.
void move_into_sample_entry(std::string& moov, const std::string& boxes) {
    const ReadAt read = reader_of(moov);
    const auto resize = [&](const mp4::Box& box, std::int64_t change) {
        AV_WB32(&moov[box.start], box.end - box.start + change);
    };
    const std::vector<mp4::Box> path = first_video_entry(moov);
    const mp4::Box user_data = expected_box(mp4::find(read, path.front(), {"udta"}));
    const mp4::Box title = expected_box(mp4::find(read, user_data, {"name"}));
    // Their place is after the codec's configuration.
    const auto configuration = mp4::box_at(read, path.back(), path.back().body);

    for (const mp4::Box& box : std::span(path).subspan(1))
        resize(box, std::ssize(boxes));
    for (const mp4::Box& box : {user_data, title})
        resize(box, -std::ssize(boxes));
    if (title.end - title.body == std::ssize(boxes))
        moov.replace(title.start + 4, 4, "free");
    moov.erase(title.end - boxes.size(), boxes.size()); // The user data follows the sample entry.
    moov.insert(configuration ? configuration->end : path.back().body, boxes);
}

} // namespace

bool SpatialBoxes::needed(const AVOutputFormat& container, const Track& video) {
    return one_of(container.name, {"mov"}) && (video.side_data.contains(AV_PKT_DATA_SPHERICAL) ||
                                               video.side_data.contains(AV_PKT_DATA_STEREO3D));
}

SpatialBoxes::SpatialBoxes(Track& video) : boxes_(boxes_in_mp4(video)) {
    const std::string title = video.tag("title") + std::string(boxes_.size(), ' ');
    std::erase_if(video.metadata,
                  [](const auto& tag) { return av_strcasecmp(tag.first.c_str(), "title") == 0; });
    video.metadata["title"] = title;
}

void SpatialBoxes::write_into(const std::filesystem::path& file) const {
    if (boxes_.empty())
        return;
    std::fstream stream(file, std::ios::in | std::ios::out | std::ios::binary);
    const ReadAt read = [&](std::int64_t offset, int count) {
        std::string bytes(count, '\0');
        bytes.resize(stream.seekg(offset).read(bytes.data(), count).gcount());
        return bytes;
    };
    const auto file_bytes = static_cast<std::int64_t>(file_size(file));
    const mp4::Box place = expected_box(mp4::find(read, mp4::whole_file(file_bytes), {"moov"}));
    std::string moov = read(place.start, static_cast<int>(place.end - place.start));
    move_into_sample_entry(moov, boxes_);
    if (!stream.seekp(place.start).write(moov.data(), std::ssize(moov)).flush())
        check(AVERROR(errno), "cannot write", file.string());
}

} // namespace pixelmill
