#include "av/output/still.hpp"

#include "av/output/container.hpp"
#include "av/output/video_encoder.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

Encoding still_encoding(StillKind kind) {
    const AVOutputFormat& container = find_container("image2pipe", {});
    return kind == StillKind::jpeg
               ? Encoding::choose("mjpeg", {{"q", "3"}, {"pix_fmt", "yuvj420p"}}, container)
               : Encoding::choose("png", {{"compression_level", "1"}, {"pix_fmt", "rgb24"}}, container);
}

} // namespace

VideoFormat still_format(const VideoFormat& offered, StillKind kind, int width) {
    const double shown_width = offered.size.width * offered.sample_aspect.value();
    const double scale = std::min(1.0, width / shown_width);
    const auto side = [&](double length) {
        return std::max(1, static_cast<int>(std::lround(length * scale)));
    };
    VideoFormat format = offered;
    format.size = {side(shown_width), side(offered.size.height)};
    format.sample_aspect = {1, 1};
    return still_encoding(kind).fit(format);
}

std::string encode_still(const Frame& frame, StillKind kind) {
    VideoEncoder encoder(still_encoding(kind), frame.format, {.output = "a picture", .threads = 1});
    Packets packets = encoder.encode(frame);
    if (packets.empty())
        packets = encoder.drain();
    return std::string(bytes_of(*packets.at(0)));
}

} // namespace pixelmill
