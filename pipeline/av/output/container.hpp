// Finds container formats, and tells what they can hold.
#pragma once

#include "av/container_info.hpp"

namespace pixelmill {

/// The muxer called `name`, or else the one for the URL's scheme or the file's extension, or else `fallback`.
/// Throws UsageError.
const AVOutputFormat& find_container(const std::string& name, const std::string& location,
                                     const char* fallback = nullptr);

/// For ".mp4" and the like. Null if there is none.
const AVOutputFormat* container_for_extension(const std::string& extension);

/// MP4, MOV and related formats. Their edit lists can hide what comes before time 0.
bool is_quicktime(const AVOutputFormat& format);
bool is_matroska(const AVOutputFormat& format);
/// MPEG-TS, and the formats that wrap it.
bool is_transport_stream(const AVOutputFormat& format);
/// MPEG-PS: .mpg and .vob.
bool is_program_stream(const AVOutputFormat& format);
/// Whether the format stores a frame rate, and no timestamps.
bool counts_frames(const AVOutputFormat& format);

/// Cover art does not count.
bool holds_pictures(const AVOutputFormat& format);
/// Whether there is room for just one track beside the video.
bool holds_one_side_track(const AVOutputFormat& format);
/// False if the format is known not to hold this video codec.
bool holds_video(const AVOutputFormat& format, AVCodecID codec);
/// Whether a track of audio, subtitles or data can be copied into the format, and played from it.
bool holds(const AVOutputFormat& format, const Track& track);

} // namespace pixelmill
