#pragma once

#include "av/input/input.hpp"
#include "av/libav.hpp"

#include <filesystem>

namespace pixelmill {

/// An input as libavformat must be told it.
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

} // namespace pixelmill
