#pragma once

#include "core/files.hpp"

#include <filesystem>

namespace pixelmill {

/// The hidden folder beside an output that holds its unfinished file and its finished segments.
///
/// Any number of runs, on any machines, may use it at once. Each holds a shared lock, files get their
/// names only when whole, and only a run that can get the exclusive lock removes anything.
class PartsDirectory {
public:
    /// Throws Error.
    explicit PartsDirectory(const std::filesystem::path& output);
    /// Leaves only the segments that a later run can use.
    ~PartsDirectory();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    /// The folder for the segments of the job with this fingerprint. Those of other jobs are removed.
    std::filesystem::path segment_folder_for(const std::string& fingerprint);
    /// The segments are of no more use, unless another run is working on them.
    void mark_output_complete();

private:
    [[nodiscard]] bool lock(short type, int command) const;
    /// Removes all but the lock and the segments in the folders that `keep` chooses.
    template <typename Keep>
    void clean_up(const Keep& keep) const;

    const std::filesystem::path path_;
    Descriptor lock_;
    std::filesystem::path segment_folder_;
    bool complete_ = false;
};

} // namespace pixelmill
