#pragma once

#include "filter/side_input.hpp"
#include "stream/side_file.hpp"

#include <condition_variable>
#include <deque>
#include <thread>

namespace pixelmill {

/// Gives each frame of the main input the latest frame of a file at or before its time. Both count from their
/// first frames. After the file's end its last frame stays, unless it loops.
///
/// A thread decodes a few frames ahead. The result depends on the time alone, and not on which times were
/// asked for before, so a segment gets the frames that one pass would.
class FileSideInput final : public SideInput {
public:
    /// If `main` is live, `frame_at` never waits: the file starts at the first call, a late frame is left
    /// out, and a failure gives "no signal".
    FileSideInput(std::shared_ptr<SideFile> file, const SourceInfo& main, bool loop, int threads = 0);

    [[nodiscard]] Kind kind() const override { return file_->still() ? Kind::still : Kind::recorded; }
    [[nodiscard]] VideoFormat format() const override;
    Frame frame_at(Time time, const std::stop_token& stop) override;

private:
    /// Whether it is better to start a new reader than to go on with the current one.
    bool must_seek(Time wanted, const std::stop_token& stop);
    void start_reading(Time wanted);
    void drop_passed_frames();

    // The thread's.
    void read(Time from, const std::stop_token& stop);
    /// Reads once to the file's end, with `offset` added to the times. Returns false if nothing can follow.
    bool read_round(Time from, Time offset, const std::stop_token& stop);
    void add(Frame frame, const std::stop_token& stop);

    const std::shared_ptr<SideFile> file_;
    const bool loop_;
    const int threads_; ///< As for SideFile::read_from.
    const bool live_;
    const Time tolerance_; ///< A frame that is later by this much is so only because times are rounded.

    std::mutex asking_;          ///< Held by `frame_at`. Lock it before `mutex_`.
    std::optional<Time> origin_; ///< The main input's time at which the file starts.

    mutable std::mutex mutex_;
    std::condition_variable_any changed_;
    Time wanted_{};
    Frame shown_;
    std::deque<Frame> frames_; ///< Only the first may be at or before `wanted_`.
    bool ended_ = false;
    std::optional<std::string> failure_; ///< Why the frames have ended early.

    std::jthread reader_;
};

/// How to open a file or URL as a side input. `pool` must be its own.
InputOptions side_input_options(const SideInputAddress& address, int threads, std::optional<FramePool> pool);

} // namespace pixelmill
