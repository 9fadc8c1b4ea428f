#pragma once

#include "core/sink.hpp"

#include <map>

namespace pixelmill {

struct OutputOptions {
    std::string location; ///< A file, a URL, "-" or "null".
    std::string format;   ///< A muxer's name or "rgba"; empty to follow the extension.
    std::string codec;    ///< An encoder's name; empty for the format's default.
    std::map<std::string, std::string> encoder_options;
    bool overwrite = false;
    bool literal = false; ///< A `%d` in the name is no place for a number.
    bool quiet = false;   ///< Another output with these options says in the log what is done to the picture.
    int encoder_threads = 0; ///< 0 to suit the machine.
};

/// Throws Error if the output cannot be made, and UsageError for a wrong option.
/// The file that `source` reads is never replaced.
std::unique_ptr<Sink> open_output(const OutputOptions& options, const SourceInfo& source);

} // namespace pixelmill
