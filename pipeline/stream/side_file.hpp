#pragma once

#include "av/input/frame_index.hpp"

#include <mutex>

namespace pixelmill {

/// Passes over packets. Nothing at the end, and after `stop`.
std::optional<Frame> next_frame_of(Source& source, const std::stop_token& stop);

/// A picture or video that filters read beside the main input, from a file or a URL. Any number of readers
/// can start anywhere in it. Thread-safe.
class SideFile {
public:
    /// Decodes the first frame. Throws as `open_input` does.
    SideFile(InputOptions options, const std::stop_token& stop);

    [[nodiscard]] const SourceInfo& info() const { return info_; }
    /// Its time is on the clock of the readers' frames, and need not be 0.
    [[nodiscard]] const Frame& first_frame() const { return first_; }
    /// Whether it is one picture. Further pages of a picture file do not count.
    [[nodiscard]] bool still() const { return still_; }

    /// Whether a reader can start at any frame without decoding all before it. The first call reads the
    /// packets of the whole file.
    bool seekable(const std::stop_token& stop);
    /// Call it when a reader has thrown NotCuttable. From then on, all start at the first frame.
    void stop_seeking();

    /// A reader that starts at the latest frame at or before `time`, or earlier. `time` counts from the first
    /// frame. `threads` is for its decoder, and 0 for as many as the options say. This object must outlive
    /// the reader. Throws Error.
    std::unique_ptr<Source> read_from(Time time, int threads, const std::stop_token& stop);

    /// From the start of the first frame to the end of the last. Nothing until the file has been indexed, or
    /// `note_end` has been called.
    [[nodiscard]] std::optional<Time> length() const;
    void note_end(const IndexedFrame& last);

private:
    const InputOptions options_;
    SourceInfo info_;
    Frame first_;
    bool still_ = false;

    std::mutex indexing_;
    std::optional<FrameIndex> index_; ///< It has no frames if the file cannot be indexed.
    std::atomic<bool> index_is_wrong_ = false;

    mutable std::mutex mutex_;
    std::unique_ptr<Source> opened_; ///< Has yielded `first_` alone. The first reader from the start gets it.
    std::optional<Time> length_;
};

} // namespace pixelmill
