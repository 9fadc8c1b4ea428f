#pragma once

#include "av/input/frame_index.hpp"
#include "jobs/job.hpp"
#include "jobs/job_files.hpp"
#include "jobs/parallel_decoder.hpp"
#include "stream/stream.hpp"

#include <atomic>
#include <mutex>

namespace pixelmill {

/// A job's input, which can be read again and again from any frame. Frames are numbered from 0, without those
/// that the job's `fps` drops. Thread-safe.
class SeekableInput {
public:
    /// Opens the input. `engine` and `job` must outlive this object, and it must outlive its readings. Throws
    /// Error.
    SeekableInput(Engine& engine, const Job& job, const std::stop_token& stop);

    [[nodiscard]] const SourceInfo& info() const { return info_; }
    /// False for a camera or a pipe.
    [[nodiscard]] bool can_reopen() const { return can_reopen_; }

    // These two give nothing unless it is a file whose packets tell its frames. The first call reads them
    // all.
    std::optional<std::size_t> frame_count(const std::stop_token& stop);
    /// The latest frame at or before `time`, or else the first.
    std::optional<std::size_t> frame_at(Time time, const std::stop_token& stop);

    /// False once it is known that readings can start only at the first frame.
    [[nodiscard]] bool may_seek() const { return may_index_; }
    /// Call it when a reading has thrown NotCuttable. From then on, all start at the first frame.
    void distrust_index() { may_index_ = false; }
    /// Whether several decoders would be faster from `time` on.
    [[nodiscard]] bool gains_from_parallel_decoding(Time time) const;

    struct Reading {
        std::shared_ptr<Source> source;
        std::size_t first_frame = 0; ///< The one that was asked for, or 0 if there is no way to seek.
        StreamOptions options;       ///< They make a stream count and drop frames as it would from the start.
    };

    /// Throws Error, also if the file has changed.
    Reading read_from(std::size_t frame, bool in_parallel, const std::stop_token& stop);

private:
    /// Whether `index_` and `admitted_` can be used.
    bool indexed(const std::stop_token& stop);
    [[nodiscard]] InputOptions input_options() const;
    [[nodiscard]] std::shared_ptr<Source> decoders_from(std::size_t frame, bool in_parallel) const;

    Engine& engine_;
    const Job& job_;
    const JobFiles files_;
    SourceInfo info_;
    bool can_reopen_ = false;
    std::int64_t frames_before_ = 0; ///< Before the job's start.
    std::atomic<bool> may_index_ = false;

    std::mutex mutex_;
    std::unique_ptr<Source> opened_; ///< The first reading from the start gets it.
    FrameIndex index_;
    std::vector<std::size_t> admitted_; ///< The frames of the index that `fps` does not drop.
};

} // namespace pixelmill
