// Owners and small conversions for libav*. Only files of the av layer include this.
#pragma once

#include "core/time.hpp"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

#include <cstring>
#include <initializer_list>
#include <map>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <string_view>

namespace pixelmill {

template <auto release>
struct ReleaseWith {
    template <typename T>
    void operator()(T* handle) const {
        release(&handle);
    }
};

/// Owns a handle that libav frees through a pointer to it.
template <typename T, auto release>
using Owned = std::unique_ptr<T, ReleaseWith<release>>;

using OwnedFrame = Owned<AVFrame, av_frame_free>;
using OwnedPacket = Owned<AVPacket, av_packet_free>;
using OwnedCodec = Owned<AVCodecContext, avcodec_free_context>;

/// Frees a context from avio_alloc_context, with its buffer.
void free_custom_io(AVIOContext** io);
using CustomIo = Owned<AVIOContext, free_custom_io>;

template <typename T>
T* allocated(T* handle) {
    if (!handle)
        throw std::bad_alloc();
    return handle;
}

OwnedFrame make_frame();
OwnedPacket make_packet();
/// Another reference to the same bytes.
OwnedPacket share_packet(const AVPacket& packet);

inline std::string_view bytes_of(const AVPacket& packet) {
    return {reinterpret_cast<const char*>(packet.data), static_cast<std::size_t>(packet.size)};
}

/// A packet with the times, flags and side data of `like`, and a copy of `bytes`.
OwnedPacket with_bytes(const AVPacket& like, std::string_view bytes);

/// A track's global header, or an attachment's contents.
inline std::string_view extradata_of(const AVCodecParameters& codec) {
    return {reinterpret_cast<const char*>(codec.extradata), static_cast<std::size_t>(codec.extradata_size)};
}

/// Replaces a track's global header, or an attachment's contents.
void set_extradata(AVCodecParameters& codec, std::span<const std::uint8_t> bytes);

std::string error_text(int code);

/// Returns `result`, or throws Error "ACTION SUBJECT: CAUSE" if it is one of libav's errors.
int check(int result, std::string_view action, std::string_view subject);

/// The struct that side data holds. All zero if the bytes are too few.
template <typename T>
T struct_from(std::string_view bytes) {
    T value{};
    if (bytes.size() >= sizeof value)
        std::memcpy(&value, bytes.data(), sizeof value);
    return value;
}

template <typename T>
std::string struct_bytes(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// Options or metadata.
using Tags = std::map<std::string, std::string>;

Tags to_tags(const AVDictionary* dictionary);
void add_tags(AVDictionary*& dictionary, const Tags& tags);

/// Options for a libav call, which leaves in it those that it does not know.
class Dictionary {
public:
    explicit Dictionary(const Tags& tags) { add_tags(entries_, tags); }
    Dictionary(const Dictionary&) = delete;
    Dictionary& operator=(const Dictionary&) = delete;
    ~Dictionary() { av_dict_free(&entries_); }

    [[nodiscard]] AVDictionary** address() { return &entries_; }
    [[nodiscard]] bool contains(const std::string& key) const {
        return av_dict_get(entries_, key.c_str(), nullptr, AV_DICT_MATCH_CASE) != nullptr;
    }

private:
    AVDictionary* entries_ = nullptr;
};

inline constexpr AVRational nanosecond{1, 1'000'000'000};
inline constexpr AVRational microsecond{1, AV_TIME_BASE};

inline Time to_time(std::int64_t ticks, AVRational base) {
    return Time(av_rescale_q(ticks, base, nanosecond));
}

inline std::int64_t to_ticks(Time time, AVRational base) {
    return av_rescale_q(time.count(), nanosecond, base);
}

inline AVRational to_libav(Rational value) {
    return {value.num, value.den};
}

inline Rational to_rational(AVRational value) {
    return {value.num, value.den};
}

inline bool is_positive(AVRational value) {
    return value.num > 0 && value.den > 0;
}

/// Whether the codec has all these AV_CODEC_PROP_ flags.
bool codec_is(AVCodecID codec, int properties);
/// Whether the codec has no lossy mode.
bool always_lossless(AVCodecID codec);

bool one_of(std::string_view name, std::initializer_list<std::string_view> names);
bool one_of(AVCodecID codec, std::initializer_list<AVCodecID> codecs);

/// Whether this is the name of the muxer or demuxer for V4L2 devices.
inline bool is_v4l2(std::string_view format) {
    return format == "video4linux2,v4l2";
}

/// Makes cameras and other devices known to libavformat. Thread-safe.
void register_devices();

/// These return null for an unknown name. They load the library of devices only for a name that no other
/// format has, since that takes 15 ms.
const AVInputFormat* input_format_named(const std::string& name);
const AVOutputFormat* output_format_named(const std::string& name);

} // namespace pixelmill
