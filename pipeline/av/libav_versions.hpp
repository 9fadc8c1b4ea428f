// Everything that differs between FFmpeg 5.1 and later releases.
#pragma once

#include "av/libav.hpp"
#include "core/video_format.hpp"

#include <cstring>
#include <span>

namespace pixelmill {

#if LIBAVFORMAT_VERSION_MAJOR >= 61
using BytesToWrite = const std::uint8_t*;
#else
using BytesToWrite = std::uint8_t*;
#endif

/// Players subtract Opus's codec delay from Matroska's timestamps. Where the muxer does not add it, we must.
inline constexpr bool matroska_adds_codec_delay = LIBAVFORMAT_VERSION_MAJOR >= 60;

#if LIBAVFORMAT_VERSION_INT >= AV_VERSION_INT(61, 7, 100)
inline constexpr bool demuxers_read_crop = true;
inline constexpr AVPacketSideDataType frame_cropping_data = AV_PKT_DATA_FRAME_CROPPING;
#else
inline constexpr bool demuxers_read_crop = false;
inline constexpr AVPacketSideDataType frame_cropping_data =
    AV_PKT_DATA_NB; ///< A type that libav does not use.
#endif

/// The AAC encoder gives 6.1 and 7.1 numbers that do not fit in an ADTS header.
inline constexpr bool aac_layouts_outgrow_adts = LIBAVCODEC_VERSION_MAJOR >= 62;

inline void set_thread_safe_allocator(AVCodecContext& decoder,
                                      decltype(AVCodecContext::get_buffer2) allocator) {
    decoder.get_buffer2 = allocator;
#if LIBAVCODEC_VERSION_MAJOR < 60
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    decoder.thread_safe_callbacks = 1;
#pragma GCC diagnostic pop
#endif
}

inline std::int64_t frame_duration(const AVFrame& frame) {
#if LIBAVUTIL_VERSION_MAJOR >= 58
    return frame.duration;
#else
    return frame.pkt_duration;
#endif
}

inline FieldOrder field_order_of(const AVFrame& frame) {
#ifdef AV_FRAME_FLAG_INTERLACED
    const bool interlaced = frame.flags & AV_FRAME_FLAG_INTERLACED;
    const bool top_first = frame.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST;
#else
    const bool interlaced = frame.interlaced_frame;
    const bool top_first = frame.top_field_first;
#endif
    if (!interlaced)
        return FieldOrder::progressive;
    return top_first ? FieldOrder::top_first : FieldOrder::bottom_first;
}

inline void set_field_order(AVFrame& frame, FieldOrder order) {
#ifdef AV_FRAME_FLAG_INTERLACED
    frame.flags |= (order != FieldOrder::progressive ? AV_FRAME_FLAG_INTERLACED : 0) |
                   (order == FieldOrder::top_first ? AV_FRAME_FLAG_TOP_FIELD_FIRST : 0);
#else
    frame.interlaced_frame = order != FieldOrder::progressive;
    frame.top_field_first = order == FieldOrder::top_first;
#endif
}

inline std::span<const AVPacketSideData> side_data_of(const AVStream& stream) {
#if LIBAVFORMAT_VERSION_INT >= AV_VERSION_INT(60, 15, 100)
    return {stream.codecpar->coded_side_data, static_cast<std::size_t>(stream.codecpar->nb_coded_side_data)};
#else
    return {stream.side_data, static_cast<std::size_t>(stream.nb_side_data)};
#endif
}

inline void add_side_data(AVStream& stream, AVPacketSideDataType type, std::string_view bytes) {
#if LIBAVFORMAT_VERSION_INT >= AV_VERSION_INT(60, 15, 100)
    AVCodecParameters& codec = *stream.codecpar;
    std::uint8_t* data = allocated(av_packet_side_data_new(&codec.coded_side_data, &codec.nb_coded_side_data,
                                                           type, bytes.size(), 0))
                             ->data;
#else
    std::uint8_t* data = allocated(av_stream_new_side_data(&stream, type, bytes.size()));
#endif
    std::memcpy(data, bytes.data(), bytes.size());
}

/// What an encoder takes. An empty list means that it does not say.
struct EncoderAbilities {
    std::span<const AVPixelFormat> pixel_formats;
    std::span<const AVRational> frame_rates;
    std::span<const AVSampleFormat> sample_formats;
    std::span<const int> sample_rates;
};

#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 13, 100)
template <typename T>
std::span<const T> supported(const AVCodec& codec, AVCodecConfig what) {
    const void* list = nullptr;
    int count = 0;
    avcodec_get_supported_config(nullptr, &codec, what, 0, &list, &count);
    return {static_cast<const T*>(list), static_cast<std::size_t>(count)};
}

inline EncoderAbilities abilities_of(const AVCodec& codec) {
    return {supported<AVPixelFormat>(codec, AV_CODEC_CONFIG_PIX_FORMAT),
            supported<AVRational>(codec, AV_CODEC_CONFIG_FRAME_RATE),
            supported<AVSampleFormat>(codec, AV_CODEC_CONFIG_SAMPLE_FORMAT),
            supported<int>(codec, AV_CODEC_CONFIG_SAMPLE_RATE)};
}
#else
template <typename T>
std::span<const T> list_until(const T* list, const T& end) {
    std::size_t count = 0;
    while (list && std::memcmp(&list[count], &end, sizeof end) != 0)
        ++count;
    return {list, count};
}

inline EncoderAbilities abilities_of(const AVCodec& codec) {
    return {list_until(codec.pix_fmts, AV_PIX_FMT_NONE), list_until(codec.supported_framerates, {0, 0}),
            list_until(codec.sample_fmts, AV_SAMPLE_FMT_NONE), list_until(codec.supported_samplerates, 0)};
}
#endif

} // namespace pixelmill
