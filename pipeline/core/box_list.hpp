// The boxes that a mask hides, as they come from a file or from a detector.
#pragma once

#include "core/frame.hpp"

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>

namespace pixelmill {

/// The boxes of one frame: {"index": 12, "time": 0.4, "boxes": [[0.41, 0.2, 0.1, 0.3]]}.
struct BoxLine {
    std::optional<std::int64_t> index;
    std::optional<Time> time; ///< From `pts` in nanoseconds, or else from `time` in seconds.
    std::vector<Box> boxes;

    /// Other keys are ignored. Throws UsageError, also if it has neither an index nor a time.
    static BoxLine parse(std::string_view json);
};

/// Throws UsageError for too many boxes, a negative size, or numbers that can only be pixels.
void require_valid_boxes(std::span<const Box> boxes);

/// A file of such lines. They are matched to frames by their times if all have one, or else by their indices.
class BoxList {
public:
    /// Throws UsageError, with the number of the line.
    explicit BoxList(std::string_view text);

    /// Those of the frame's own line, and of the lines from up to `hold` before it. Nothing if there is no
    /// such line.
    [[nodiscard]] std::optional<std::vector<Box>> boxes_of(const FrameProperties& frame, Time hold) const;

private:
    bool by_time_ = true;
    std::multimap<std::int64_t, std::vector<Box>> lines_; ///< By nanoseconds, or by index.
};

/// Boxes that arrive while their frames wait for them. Thread-safe.
class PostedBoxes {
public:
    /// A second list for the same frame adds to the first.
    void post(Time time, const std::vector<Box>& boxes);

    /// Waits for the boxes of the frame at `time`, and adds those from up to `hold` before it. Null if its
    /// own have not come within `limit`. Times must not go back from one call to the next.
    std::shared_ptr<const std::vector<Box>> wait_for(Time time, Time hold, Time limit,
                                                     const std::stop_token& stop);

private:
    std::mutex mutex_;
    std::condition_variable_any posted_;
    std::multimap<std::int64_t, std::vector<Box>> lists_; ///< By nanoseconds.
};

} // namespace pixelmill
