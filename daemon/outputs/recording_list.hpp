#pragma once

#include "config/settings.hpp"

#include <mutex>
#include <set>

namespace pixelmill {

/// The files that one pattern of a recording has made, and the limits that they were recorded under. It
/// deletes the oldest of them, and no other file, whatever its name.
///
/// Nothing here stops a recording: a list that cannot be stored is kept in memory and stored later, and a
/// file that cannot be deleted is tried again the next time. Thread-safe.
class RecordingList {
public:
    struct File {
        std::filesystem::path path;
        std::uintmax_t bytes = 0;
        std::filesystem::file_time_type written;
    };

    /// Reads `file`, which holds the paths, and the limits in the .json file beside it, where they exist.
    RecordingList(std::string stream, std::filesystem::path file);

    /// Adds a new file of this output, whose limits hold for the whole list from now on.
    void add(const std::filesystem::path& path, const OutputSettings& output);

    /// Makes room under the limits of `output` for one more file. The newest file stays.
    void make_room(const OutputSettings& output);

    /// Applies the `keep_hours` of `output` while no file is being written, to the newest file too.
    void expire_by_age(const OutputSettings& output);

    /// For a list that no output adds to any more: deletes what its limits would have deleted by now, if the
    /// `later` files had been its own.
    void expire(const std::vector<File>& later);

    /// Those that still exist, oldest first.
    [[nodiscard]] std::vector<File> files() const;

private:
    struct Limits {
        std::optional<double> hours;
        std::optional<double> megabytes;
        /// How many of the folders above a file have the time in their names, and so go once they are empty.
        int dated_folders = 0;
        bool operator==(const Limits&) const = default;
    };

    [[nodiscard]] std::vector<File> existing_files() const;
    [[nodiscard]] bool too_old(const File& file) const;
    void set_limits(const OutputSettings& output);
    void prune(const std::vector<File>& files, std::uintmax_t other_bytes, std::size_t newest_to_keep);
    [[nodiscard]] bool remove(const std::filesystem::path& path);
    void store();
    void warn_once(const std::string& message);

    const std::string stream_;
    const std::filesystem::path file_; ///< Paths, oldest first, each with a NUL after it.

    mutable std::mutex mutex_;
    std::vector<std::filesystem::path> paths_;
    Limits limits_;
    bool stored_ = true; ///< Whether `paths_` and `limits_` have been saved.
    std::set<std::string> warnings_;
};

} // namespace pixelmill
