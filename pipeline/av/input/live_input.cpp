#include "av/input/live_input.hpp"

#include "av/interrupt.hpp"
#include "av/libav_log.hpp"
#include "av/output/metadata.hpp"
#include "av/url_access.hpp"
#include "core/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pixelmill {
namespace {

/// Empty if it cannot be read; the demuxer then says why.
std::string playlist_at(const std::string& url, const InputOptions& input, Time timeout,
                        const std::stop_token& stop) {
    Interrupt interrupt(stop, timeout);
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

std::string resolve_link(std::string_view base, std::string_view link) {
    if (link.find("://") != std::string_view::npos)
        return std::string(link);
    base = base.substr(0, base.find('?'));
    const auto kept = link.starts_with('/') ? base.find('/', base.find("://") + 3) : base.rfind('/') + 1;
    return fmt::format("{}{}", base.substr(0, kept), link);
}

} // namespace

/// Reads the segment length from the playlist, since libavformat does not tell it. A master playlist does not
/// state one, so its first variant is read.
Time hls_segment_length(const InputOptions& input, Time timeout, const std::stop_token& stop) {
    constexpr std::string_view key = "#EXT-X-TARGETDURATION:";
    std::string url = input.location;
    for (int depth = 0; depth < 2 && !url.empty(); ++depth) {
        const std::string playlist = playlist_at(url, input, timeout, stop);
        std::string variant;
        for (const std::string_view raw : split(playlist, '\n')) {
            const std::string_view line = trimmed(raw);
            if (line.starts_with(key))
                return from_seconds(
                    std::clamp(parse_number(line.substr(key.size())).value_or(0), 0.0, 600.0));
            if (variant.empty() && !line.empty() && !line.starts_with('#'))
                variant = resolve_link(url, line);
        }
        url = variant;
    }
    return {};
}

std::shared_ptr<const Track> first_audio_track(const SourceInfo& source) {
    if (source.container_info)
        for (const Track& track : source.container_info->others)
            if (track.codec->codec_type == AVMEDIA_TYPE_AUDIO && track.codec->sample_rate > 0)
                if (auto harmless = without_pictures(track))
                    return harmless;
    return nullptr;
}

PacketPtr shifted_packet_of(const Track& track, const Packet& packet, Time offset) {
    if (packet.data->stream_index != track.index)
        return nullptr;
    OwnedPacket copy = share_packet(*packet.data);
    copy->pts = copy->dts = copy->pts + to_ticks(offset, copy->time_base);
    return std::make_shared<Packet>(Packet{std::move(copy)});
}

bool is_local(const SourceInfo& source) {
    return source.container_info && !source.container_info->file.empty();
}

} // namespace pixelmill
