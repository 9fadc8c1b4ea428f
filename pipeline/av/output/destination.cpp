#include "av/output/destination.hpp"

#include "av/container_info.hpp"
#include "av/location.hpp"
#include "av/output/container.hpp"
#include "core/error.hpp"

#include <unistd.h>

namespace pixelmill {

bool is_standard_output(const std::string& location) {
    return one_of(location, {"-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"});
}

OutputOptions with_shorthands_expanded(OutputOptions options) {
    if (options.format == "rgba" || (options.format.empty() && options.location.ends_with(".rgba"))) {
        options.format = options.codec = "rawvideo";
        options.encoder_options["pix_fmt"] = "rgba";
    }
    return options;
}

const AVOutputFormat& container_of(const OutputOptions& options) {
    if (options.format.empty() && is_video_device(options.location))
        return find_container("video4linux2", {});
    const bool needs_default = options.format.empty() && is_stream_location(options.location);
    return find_container(options.format, options.location, needs_default ? "matroska" : nullptr);
}

std::filesystem::path resolve_links(std::filesystem::path path) {
    constexpr int most_links = 40;
    std::error_code no_link;
    for (int links = 0; links < most_links && is_symlink(path, no_link); ++links)
        path = path.parent_path() / read_symlink(path);
    return path;
}

bool is_stream_location(const std::string& location) {
    std::error_code absent;
    return is_standard_output(location) || is_video_device(location) ||
           std::filesystem::is_other(location, absent);
}

void require_replaceable(const std::filesystem::path& file, const SourceInfo& source, bool overwrite) {
    std::error_code absent;
    if (source.container_info && equivalent(file, source.container_info->file, absent))
        throw Error("{} is the input, which is never overwritten", file.string());
    if (is_directory(file, absent))
        throw Error("cannot write {}: it is a folder", file.string());
    if (!overwrite && exists(file, absent))
        throw Error("{} exists; give --overwrite to replace it", file.string());
}

Destination::Destination(const OutputOptions& options, const SourceInfo& source, bool in_place)
    : url_("file:" + options.location), name_(options.location), tls_options_(options.tls_options),
      overwrite_(options.overwrite), before_commit_(options.before_commit) {
    const std::string& location = options.location;
    if (options.profile == OutputProfile::live || is_video_device(location)) {
        url_ = location; // The V4L2 muxer opens its device itself, and does not understand "file:".
    } else if (const std::optional<Url> url = Url::parse(location); url && url->scheme() != "file") {
        url_ = url->with_secrets();
        name_ = url->shown();
    } else if (is_standard_output(location)) {
        if (isatty(options.standard_output))
            throw UsageError("standard output is a terminal; pipe it into a program, or name a file");
        url_ = fmt::format("pipe:{}", options.standard_output);
        name_ = "standard output";
    } else if (!is_stream_location(location)) {
        const std::string path = url ? location.substr(std::size("file://") - 1) : location;
        require_replaceable(path, source, overwrite_);
        url_ = "file:" +
               (in_place ? path
                         : pending_.emplace(resolve_links(path), options.parts_directory).path().string());
    }
    if (!options.name.empty())
        name_ = options.name;
}

void Destination::commit() {
    if (pending_ && before_commit_)
        before_commit_(pending_->path());
    if (pending_)
        pending_->commit(overwrite_ ? PendingFile::IfExists::replace : PendingFile::IfExists::fail);
}

} // namespace pixelmill
