#pragma once

#include "core/files.hpp"
#include "media/output.hpp"

namespace pixelmill {

/// Where an output's bytes go. A file appears under its name only when it is committed.
class Destination {
public:
    /// Throws Error if the place is taken, is the input, or cannot be written.
    Destination(const OutputOptions& options, const SourceInfo& source, bool in_place = false);

    /// For libav.
    [[nodiscard]] const std::string& url() const { return url_; }
    /// For messages; holds no password.
    [[nodiscard]] const std::string& name() const { return name_; }
    /// Whether it is a file, in which a muxer may go back.
    [[nodiscard]] bool seekable() const { return pending_.has_value(); }

    void commit();

private:
    std::string url_;
    std::string name_;
    bool overwrite_;
    std::optional<PendingFile> pending_;
};

/// Whether this is standard output, a pipe or a device.
bool is_stream_location(const std::string& location);

/// Throws Error if `file` is what `source` reads, or exists and may not be overwritten.
void require_replaceable(const std::filesystem::path& file, const SourceInfo& source, bool overwrite);

} // namespace pixelmill
