#pragma once

#include "core/sink.hpp"

#include <filesystem>
#include <map>

namespace pixelmill {

/// Files and live streams are written by the same classes, OutputEncoding and OutputMuxer. This is how they
/// differ.
enum class OutputProfile {
    /// For the best result once it is complete. The format is fixed by the first frame, tracks are
    /// interleaved, and a file gets its name at the end.
    file,
    /// Playable at every moment. The encoder adds no delay, packets leave as they come, and a write that gets
    /// no answer fails after five seconds. The location goes to libav as it is, and may be empty for
    /// `take_bytes`.
    live,
};

struct OutputOptions {
    std::string location; ///< A file, a URL, a /dev/video* device, "-" or "null".
    std::string format;   ///< A muxer's name or "rgba"; empty to follow the extension.
    std::string codec;    ///< An encoder's name; empty for the format's default.
    std::string name;     ///< For messages; empty to name the location.
    OutputProfile profile = OutputProfile::file;
    std::map<std::string, std::string> encoder_options;
    std::map<std::string, std::string> tls_options; ///< `open_output` moves them here from `encoder_options`.
    bool audio = true;                              ///< False leaves out every audio track.
    bool overwrite = false;
    bool masked = false;     ///< A filter hides areas, which a thumbnail might show.
    bool literal = false;    ///< A `%d` in the name is not replaced with a number.
    int encoder_threads = 0; ///< 0 to suit the machine.
    int standard_output = 1; ///< The descriptor that "-" and /dev/stdout are written to.
    /// Where a file is written until it is whole, on the same file system. Empty for its own folder.
    std::filesystem::path parts_directory;
    /// Called with the complete file, just before it gets its name.
    std::function<void(const std::filesystem::path&)> before_commit;
};

/// Throws Error if the output cannot be made, and UsageError for a wrong option.
/// The file that `source` reads is never replaced.
std::unique_ptr<Sink> open_output(const OutputOptions& options, const SourceInfo& source);

/// The one file that an output makes or replaces, behind any links. Nothing for URLs, pipes, devices, "null"
/// and outputs of many files. Throws UsageError for an unknown format.
std::optional<std::filesystem::path> output_file(const OutputOptions& options);

/// Whether the output stores the ICC profile of a picture, so that its colours need no converting.
bool holds_icc_profile(const OutputOptions& options);

/// Whether an extension such as ".jpg" is that of a format for single pictures.
bool is_picture_extension(const std::string& extension);
/// Whether there is a format for pictures or video with such an extension.
bool can_write_extension(const std::string& extension);

} // namespace pixelmill
