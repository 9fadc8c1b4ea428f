#pragma once

#include "av/output/output.hpp"
#include "core/files.hpp"

struct AVOutputFormat;

namespace pixelmill {

/// Where an output's bytes go. A file appears under its name only when it is committed.
class Destination {
public:
    /// `in_place` writes a file under its own name, for muxers that open their files themselves. Throws Error
    /// if the file exists and may not be replaced, is the input, or cannot be written.
    Destination(const OutputOptions& options, const SourceInfo& source, bool in_place = false);

    /// For libav.
    [[nodiscard]] const std::string& url() const { return url_; }
    /// For messages; holds no password.
    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const std::map<std::string, std::string>& tls_options() const { return tls_options_; }
    /// Whether it is a file, in which a muxer may go back.
    [[nodiscard]] bool seekable() const { return pending_.has_value(); }
    /// Where a seekable destination's bytes are until it is committed.
    [[nodiscard]] std::filesystem::path pending_file() const { return pending_.value().path(); }

    void commit();

private:
    std::string url_;
    std::string name_;
    std::map<std::string, std::string> tls_options_;
    bool overwrite_;
    std::function<void(const std::filesystem::path&)> before_commit_;
    std::optional<PendingFile> pending_;
};

/// With the format "rgba" turned into a muxer, an encoder and its options.
OutputOptions with_shorthands_expanded(OutputOptions options);
/// Throws UsageError.
const AVOutputFormat& container_of(const OutputOptions& options);

/// Follows symbolic links, even to a file that does not exist yet. An output replaces that file, and the link
/// stays.
std::filesystem::path resolve_links(std::filesystem::path path);

bool is_standard_output(const std::string& location);
/// Whether this is standard output, a pipe or a device.
bool is_stream_location(const std::string& location);

/// Throws Error if `file` is what `source` reads, or exists and may not be overwritten.
void require_replaceable(const std::filesystem::path& file, const SourceInfo& source, bool overwrite);

} // namespace pixelmill
