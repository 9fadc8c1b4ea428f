#pragma once

#include "filter/placement.hpp"
#include "jobs/job_side_inputs.hpp"
#include "jobs/seekable_input.hpp"

#include <deque>

namespace pixelmill {

struct PlacedFrame {
    Frame frame;
    std::optional<Placement> placement;
};

/// What an output needs to carry the other tracks and the tags of what a FrameReader reads.
struct FrameOrigin {
    InputOptions input;
    SourceInfo info;                   ///< With the rate of the reader's frames.
    std::optional<VideoFormat> format; ///< Of its first frame.
    /// The latest packets of the other tracks. Null if the input can be opened again to get them.
    std::shared_ptr<Queue<PacketPtr>> packets;
};

/// Gives a job's filtered frames to a program that asks for one after the other. A stream works a few frames
/// ahead, and is started again for a seek. After a seek, the frames are those that reading from the start
/// gives.
///
/// For one thread at a time. Its functions throw Error.
class FrameReader {
public:
    /// Opens the input, and tries and plans the chain. The job's output is not used.
    FrameReader(Engine& engine, Job job, const PixelFormat& pixels, const std::stop_token& stop);
    ~FrameReader();

    [[nodiscard]] const FrameOrigin& origin() const { return origin_; }
    /// How many frames it gives in all, if that can be known without decoding them.
    std::optional<std::size_t> count(const std::stop_token& stop);
    /// The number of the frame that `read` gives next, from 0.
    [[nodiscard]] std::size_t position() const { return position_; }

    /// Waits for at most `limit`, and says whether `read` would now return at once.
    bool wait(Time limit);
    /// Nothing at the end. If the input broke off, it first throws BrokenInput.
    std::optional<PlacedFrame> read(const std::stop_token& stop = {});

    /// The frames before it are left out, or filtered in vain, while `read` waits.
    void seek(std::size_t position);
    /// Goes to the frame that is shown at `time`.
    void seek(Time time, const std::stop_token& stop);

private:
    class Run;

    /// Whether the chain gives one frame for each, which depends only on a few frames around that.
    [[nodiscard]] bool can_start_anywhere() const { return one_for_one_ && facts_.recursions == 0; }
    void require_seekable() const;

    Engine& engine_;
    Job job_;
    const PixelFormat pixels_;
    std::stop_source closing_;
    SeekableInput input_;
    JobSideInputs side_inputs_;
    FrameOrigin origin_;
    const bool one_for_one_;
    PlanFacts facts_;

    std::size_t position_ = 0;
    std::size_t read_in_a_row_ = 0;
    std::size_t to_skip_ = 0;       ///< Of the run's next frames, for a short seek.
    std::deque<PlacedFrame> ready_; ///< Taken from the run, but not yet read.
    std::unique_ptr<Run> run_;      ///< Null until a frame is wanted, and after a seek.
    bool in_parallel_ = false;
};

} // namespace pixelmill
