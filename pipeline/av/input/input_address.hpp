#pragma once

#include "av/input/input.hpp"
#include "av/libav.hpp"

#include <filesystem>

namespace pixelmill {

/// What libavformat needs to open an input.
struct InputAddress {
    enum class Kind { file, pipe, pattern, camera, url };

    Kind kind = Kind::file;
    std::string url;
    std::string name; ///< For messages; holds no password.
    std::string format;
    Tags options;                 ///< The user's: each must be known to the demuxer or protocol.
    Tags defaults;                ///< Ours, used where they apply.
    std::filesystem::path file;   ///< If it is local.
    bool live = false;            ///< Known from the address alone.
    std::optional<Time> duration; ///< Of a pattern.
};

/// Throws UsageError for wrong options of `test:`, and Error for a folder.
InputAddress input_address(const InputOptions& options);

/// The formats whose files hold all their data, as demuxers' names with commas between them. The others, such
/// as playlists, make libav open more files or URLs.
const char* self_contained_formats();
bool is_self_contained(const AVInputFormat& format);

/// Sets the matrix and range that the driver of `device` states. V4L2's default is BT.601 at any size, unlike
/// that of files. Tags in a compressed picture still take precedence when it is decoded.
void read_v4l2_colour(const std::string& device, AVCodecParameters& codec);

} // namespace pixelmill
