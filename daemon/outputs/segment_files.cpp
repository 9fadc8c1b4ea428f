#include "daemon/outputs/segment_files.hpp"

#include "core/descriptor.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/time.hpp"

#include <fcntl.h>

#include <array>
#include <climits>
#include <fstream>

namespace pixelmill {
namespace {

std::string named_for_now(const std::string& pattern) {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    std::array<char, PATH_MAX> name{};
    return {name.data(), std::strftime(name.data(), name.size(), pattern.c_str(), localtime_r(&now, &local))};
}

} // namespace

SegmentFiles::SegmentFiles(OutputSettings output, std::filesystem::path folder, std::filesystem::path list)
    : output_(std::move(output)), folder_(std::move(folder)), list_(std::move(list)) {}

std::filesystem::path SegmentFiles::next() {
    // On a full disk, each attempt would leave an empty file behind.
    std::error_code ignored;
    if (file_size(latest_, ignored) == 0)
        remove(latest_, ignored);
    if (output_.keep_hours || output_.keep_megabytes)
        prune();

    latest_ = create();
    create_directories(list_.parent_path(), ignored);
    if (!(std::ofstream(list_, std::ios::app) << latest_.native() << '\0' << std::flush))
        throw Error("cannot write {}: {}", list_.string(), errno_text());
    return latest_;
}

std::deque<SegmentFiles::Segment> SegmentFiles::listed() const {
    std::deque<Segment> segments;
    std::ifstream list(list_);
    for (std::string path; std::getline(list, path, '\0');) {
        std::error_code gone;
        Segment segment{path, std::filesystem::file_size(path, gone),
                        std::filesystem::last_write_time(path, gone)};
        if (!gone)
            segments.push_back(std::move(segment));
    }
    return segments;
}

void SegmentFiles::prune() const {
    std::deque<Segment> segments = listed();
    if (segments.empty())
        return;
    std::uintmax_t bytes = segments.back().bytes; // The next one will be about as large.
    for (const Segment& segment : segments)
        bytes += segment.bytes;
    const auto over_limit = [&](const Segment& oldest) {
        const double hours = to_seconds(std::chrono::file_clock::now() - oldest.written) / 3600;
        return (output_.keep_hours && hours > *output_.keep_hours) ||
               (output_.keep_megabytes && static_cast<double>(bytes) > *output_.keep_megabytes * 1e6);
    };

    const std::size_t count = segments.size();
    for (; segments.size() > 1 && over_limit(segments.front()); segments.pop_front()) {
        std::error_code error;
        if (!remove(segments.front().path, error) && error)
            throw Error("cannot remove {}: {}", segments.front().path.string(), error.message());
        bytes -= segments.front().bytes;
    }
    if (segments.size() == count)
        return;
    std::string list;
    for (const Segment& segment : segments)
        list += segment.path.native() + '\0';
    write_file(list_, list);
}

/// Names repeat when the clock is set back, or the pattern is coarser than the segments.
std::filesystem::path SegmentFiles::create() const {
    const std::filesystem::path wanted = folder_ / named_for_now(output_.target);
    std::error_code left_to_open;
    create_directories(wanted.parent_path(), left_to_open);
    std::filesystem::path path = wanted;
    for (int number = 1; !Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
         ++number) {
        if (errno != EEXIST)
            throw Error("cannot create {}: {}", wanted.string(), errno_text());
        path.replace_filename(
            fmt::format("{}_{:03}{}", wanted.stem().string(), number, wanted.extension().string()));
    }
    return path;
}

} // namespace pixelmill
