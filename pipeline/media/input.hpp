#pragma once

#include "core/source.hpp"

#include <map>

namespace pixelmill {

struct InputOptions {
    std::string location; ///< A file, a URL, a /dev/video* camera, "-" or "test:".
    std::string format;   ///< A demuxer's name; empty to find out.
    std::map<std::string, std::string> options;
    std::optional<Time> start; ///< From the start of the input.
    std::optional<Time> duration;
    /// How long to wait for the first frame, and after it for each packet. Without them, for ever.
    std::optional<Time> first_frame_timeout;
    std::optional<Time> packet_timeout;
    int decoder_threads = 0; ///< 0 to suit the machine.
};

/// Opens the input and decodes its first frame. `test:` takes the options size, rate and duration (seconds or
/// "inf"). Throws Error if the input cannot be read or holds no video, and UsageError for a wrong option.
std::unique_ptr<Source> open_input(const InputOptions& options, const std::stop_token& stop = {});

/// The first frame of a file: the PictureLoader for filters.
Frame load_picture(const std::string& path);

} // namespace pixelmill
