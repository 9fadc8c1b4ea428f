#include "av/output/muxer.hpp"

#include "av/libav_log.hpp"
#include "av/libav_versions.hpp"
#include "av/output/container.hpp"
#include "core/error.hpp"

#include <spdlog/spdlog.h>

namespace pixelmill {
namespace {

int append_to_string(void* string, BytesToWrite data, int size) {
    static_cast<std::string*>(string)->append(reinterpret_cast<const char*>(data), size);
    return size;
}

/// The codec tag to write, or 0 to let the muxer choose. Video and data keep theirs, since it may be all that
/// tells the variants of a codec apart.
unsigned tag_in(const AVOutputFormat& format, const AVCodecParameters& codec) {
    if (codec.codec_id == AV_CODEC_ID_HEVC && is_quicktime(format))
        return MKTAG('h', 'v', 'c', '1'); // Apple's players accept only this tag for HEVC.
    const bool needs_tag = codec.codec_type == AVMEDIA_TYPE_VIDEO || codec.codec_type == AVMEDIA_TYPE_DATA;
    return needs_tag ? codec.codec_tag : 0;
}

} // namespace

void Muxer::free_context(AVFormatContext** context) {
    if (!((*context)->flags & AVFMT_FLAG_CUSTOM_IO))
        avio_closep(&(*context)->pb);
    avformat_free_context(*context);
}

template <typename Call>
void Muxer::attempt(const Call& call) {
    const LibavErrors errors(access_);
    interrupt_.allow(options_.timeout);
    int result = call();
    // The HLS muxer reports success even if it could not open its last segment or its playlist.
    if (const int failure = access_.take_write_failure(); result >= 0 && failure < 0)
        result = failure;
    if (result >= 0 && !access_.refused_certificate())
        return;
    if (result == AVERROR_HTTP_UNAUTHORIZED)
        throw Error("cannot write {}: wrong user name or password", options_.name);
    throw Error("cannot write {}: {}", options_.name,
                interrupt_.timed_out() ? "it does not answer" : errors.explain(result));
}

Muxer::Muxer(MuxerOptions options)
    : options_(std::move(options)), access_(options_.url, options_.tls_options, UrlAccess::Direction::output),
      interrupt_(options_.stop) {
    AVFormatContext* context = nullptr;
    attempt([&] {
        return avformat_alloc_output_context2(&context, options_.format, nullptr, options_.url.c_str());
    });
    context_.reset(context);
    context->interrupt_callback = interrupt_.callback();
    access_.attach(*context);
}

int Muxer::add(const Track& track) {
    AVStream& stream = *allocated(avformat_new_stream(context_.get(), nullptr));
    attempt([&] { return avcodec_parameters_copy(stream.codecpar, track.codec.get()); });
    stream.codecpar->codec_tag = tag_in(*options_.format, *track.codec);
    // Later FFmpeg releases report the audio that an edit list hides as padding. We have already cut that
    // audio off, so a Matroska player would skip as much a second time.
    if (is_matroska(*options_.format) && track.codec->codec_id != AV_CODEC_ID_OPUS)
        stream.codecpar->initial_padding = 0;
    stream.time_base = track.time_base;
    stream.disposition = track.disposition;
    add_tags(stream.metadata, track.metadata);
    for (const auto& [type, bytes] : track.side_data)
        add_side_data(stream, type, bytes);

    if (track.codec->codec_type == AVMEDIA_TYPE_AUDIO && track.codec->sample_rate > 0) {
        stream.time_base = {1, track.codec->sample_rate};
    } else if (track.codec->codec_type == AVMEDIA_TYPE_VIDEO) {
        stream.avg_frame_rate = track.frame_rate;
        stream.sample_aspect_ratio = track.codec->sample_aspect_ratio;
        if (counts_frames(*options_.format))
            stream.time_base = av_inv_q(track.frame_rate);
    }
    last_dts_.push_back(AV_NOPTS_VALUE);
    return stream.index;
}

void Muxer::set_metadata(const Tags& metadata, const std::vector<Chapter>& chapters) {
    constexpr AVRational millisecond{1, 1000};
    add_tags(context_->metadata, metadata);
    context_->chapters = allocated(static_cast<AVChapter**>(av_calloc(chapters.size() + 1, sizeof(void*))));
    for (const Chapter& chapter : chapters) {
        auto* entry = allocated(static_cast<AVChapter*>(av_mallocz(sizeof(AVChapter))));
        context_->chapters[context_->nb_chapters++] = entry;
        *entry = {.id = context_->nb_chapters,
                  .time_base = millisecond,
                  .start = to_ticks(chapter.start, millisecond),
                  .end = to_ticks(chapter.end, millisecond)};
        add_tags(entry->metadata, chapter.metadata);
    }
}

void Muxer::start() {
    if (options_.url.empty()) {
        constexpr int buffer_bytes = 1 << 15;
        auto* buffer = allocated(static_cast<std::uint8_t*>(av_malloc(buffer_bytes)));
        collector_.reset(allocated(
            avio_alloc_context(buffer, buffer_bytes, 1, &bytes_, nullptr, append_to_string, nullptr)));
        context_->pb = collector_.get();
        context_->flags |= AVFMT_FLAG_CUSTOM_IO;
    } else if (!(options_.format->flags & AVFMT_NOFILE)) {
        Dictionary settings(access_.with_tls(options_.settings));
        attempt([&] {
            return avio_open2(&context_->pb, options_.url.c_str(), AVIO_FLAG_WRITE,
                              &context_->interrupt_callback, settings.address());
        });
    }
    Dictionary settings(access_.with_tls(options_.settings));
    attempt([&] { return avformat_init_output(context_.get(), settings.address()); });
    attempt([&] {
        const int result = avformat_write_header(context_.get(), nullptr);
        // This muxer opens its device for the header, and closes it only for the trailer.
        if (result < 0 && is_v4l2(options_.format->name))
            av_write_trailer(context_.get());
        return result;
    });
    access_.require_verified();
}

void Muxer::write(int index, OwnedPacket packet) {
    const AVRational base = context_->streams[index]->time_base;
    av_packet_rescale_ts(packet.get(), packet->time_base, base);
    packet->time_base = base;
    packet->stream_index = index;
    packet->pos = -1;
    if (const AVCodecParameters& codec = *context_->streams[index]->codecpar;
        is_matroska(*options_.format) && codec.codec_id == AV_CODEC_ID_OPUS && !matroska_adds_codec_delay)
        packet->dts = packet->pts += av_rescale_q(codec.initial_padding, {1, 48'000}, base);
    const int least_step = options_.format->flags & AVFMT_TS_NONSTRICT ? 0 : 1;
    packet->dts = last_dts_[index] = std::max(packet->dts, last_dts_[index] + least_step);
    packet->pts = std::max(packet->pts, packet->dts);
    attempt([&] {
        const int result =
            (options_.interleave ? av_interleaved_write_frame : av_write_frame)(context_.get(), packet.get());
        // Copied audio keeps the input's damage, and muxers that parse packets refuse damaged ones.
        const bool damaged = context_->streams[index]->codecpar->codec_type == AVMEDIA_TYPE_AUDIO &&
                             (result == AVERROR_INVALIDDATA || result == AVERROR_PATCHWELCOME);
        if (damaged)
            spdlog::warn("{}: leaving out a damaged packet of sound at {:.2f} s", options_.name,
                         to_seconds(to_time(last_dts_[index], base)));
        return damaged ? 0 : result;
    });
}

void Muxer::finish() {
    attempt([&] { return av_write_trailer(context_.get()); });
    if (!collector_)
        attempt([&] { return avio_closep(&context_->pb); });
}

} // namespace pixelmill
