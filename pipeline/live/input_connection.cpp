#include "live/input_connection.hpp"

#include "av/container_info.hpp"
#include "av/interrupt.hpp"
#include "av/libav_log.hpp"
#include "av/output/embedded_pictures.hpp"
#include "av/url_access.hpp"
#include "core/machine.hpp"
#include "core/text.hpp"

#include <fmt/core.h>

namespace pixelmill {
namespace {

constexpr Time first_frame_timeout = std::chrono::seconds(20);
/// Cameras that save bandwidth on a still scene send a keyframe as seldom as once a minute.
constexpr Time keyframe_timeout = std::chrono::minutes(2);

/// Empty if it cannot be read; the demuxer then says why.
std::string playlist_at(const std::string& url, const InputOptions& input, const std::stop_token& stop) {
    Interrupt interrupt(stop, first_frame_timeout);
    const AVIOInterruptCB callback = interrupt.callback();
    UrlAccess access(url, input.options, UrlAccess::Direction::input);
    Dictionary options(access.with_tls(input.options));
    add_tags(*options.address(), {{"protocol_whitelist", "http,https,tcp,tls"}});
    const LibavErrors quiet(access);
    AVIOContext* opened = nullptr;
    if (avio_open2(&opened, url.c_str(), AVIO_FLAG_READ, &callback, options.address()) < 0)
        return {};
    const Owned<AVIOContext, avio_closep> io(opened);
    std::string text(16384, '\0');
    text.resize(std::max(0, avio_read(io.get(), reinterpret_cast<std::uint8_t*>(text.data()), text.size())));
    return text;
}

std::string resolved(std::string_view base, std::string_view link) {
    if (link.find("://") != std::string_view::npos)
        return std::string(link);
    base = base.substr(0, base.find('?'));
    const auto kept = link.starts_with('/') ? base.find('/', base.find("://") + 3) : base.rfind('/') + 1;
    return fmt::format("{}{}", base.substr(0, kept), link);
}

/// libavformat keeps this to itself. A master playlist leaves it to its variants.
Time hls_segment_length(const InputOptions& input, const std::stop_token& stop) {
    constexpr std::string_view key = "#EXT-X-TARGETDURATION:";
    std::string url = input.location;
    for (int depth = 0; depth < 2 && !url.empty(); ++depth) {
        const std::string playlist = playlist_at(url, input, stop);
        std::string variant;
        for (const std::string_view raw : split(playlist, '\n')) {
            const std::string_view line = trimmed(raw);
            if (line.starts_with(key))
                return from_seconds(
                    std::clamp(parse_number(line.substr(key.size())).value_or(0), 0.0, 600.0));
            if (variant.empty() && !line.empty() && !line.starts_with('#'))
                variant = resolved(url, line);
        }
        url = variant;
    }
    return {};
}

AudioTrackGetter first_sound(const SourceInfo& info) {
    std::shared_ptr<const Track> found;
    if (info.container_info)
        for (const Track& track : info.container_info->others)
            if (!found && track.codec->codec_type == AVMEDIA_TYPE_AUDIO && track.codec->sample_rate > 0)
                found = without_pictures(track);
    return [found] { return found; };
}

} // namespace

InputConnection open_connection(ConnectionOptions options, const std::stop_token& stop) {
    InputOptions& input = options.input;
    const bool hls = input.format == "hls" || input.location.find(".m3u8") != std::string::npos;
    if (input.location.starts_with("test:"))
        input.options.try_emplace("duration", "inf");
    input.frame_timeout = std::max(options.timeout, hls ? 3 * hls_segment_length(input, stop) : Time{});
    input.first_frame_timeout = std::max(first_frame_timeout, *input.frame_timeout);
    input.keyframe_timeout = keyframe_timeout;

    InputConnection feed{.source = open_input(input, stop)};
    const SourceInfo& info = feed.source->info();
    feed.sound = first_sound(info);
    if (info.snapshot) {
        feed.source = poll_picture(std::move(feed.source), std::move(input), std::move(options.poll_rate));
        feed.pace = Pace::immediate;
    } else if (!info.live) {
        feed.pace = Pace::exact;
        feed.at_end = options.loop ? InputConnection::AtEnd::repeat : InputConnection::AtEnd::finish;
    } else if (hls) {
        feed.pace = Pace::segments;
    }
    return feed;
}

int live_codec_threads() {
    return std::min(usable_cores(), 4);
}

} // namespace pixelmill
