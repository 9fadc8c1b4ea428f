#pragma once

#include "config/settings.hpp"

#include <deque>

namespace pixelmill {

/// Names the files of one recording, and deletes the oldest. It lists every file that it makes and deletes
/// no other, whatever its name. Not thread-safe.
class SegmentFiles {
public:
    /// A relative pattern starts at `folder`. The list is kept in the file `list`.
    SegmentFiles(OutputSettings output, std::filesystem::path folder, std::filesystem::path list);

    /// Deletes what is over the limits, and makes a new empty file. Throws Error.
    std::filesystem::path next();

private:
    struct Segment {
        std::filesystem::path path;
        std::uintmax_t bytes = 0;
        std::filesystem::file_time_type written;
    };

    [[nodiscard]] std::deque<Segment> listed() const;
    void prune() const;
    [[nodiscard]] std::filesystem::path create() const;

    OutputSettings output_;
    std::filesystem::path folder_;
    std::filesystem::path list_; ///< Paths, oldest first, each with a NUL after it.
    std::filesystem::path latest_;
};

} // namespace pixelmill
