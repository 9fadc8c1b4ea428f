#pragma once

#include "av/input/segment_reader.hpp"
#include "core/queue.hpp"

#include <atomic>
#include <deque>
#include <thread>

namespace pixelmill {

/// Yields the frames of an indexed file in order, while several decoders take its segments in turn.
///
/// The decoded frames wait here, and not the filtered ones. So a single stream filters them all, and any
/// chain gives what it would in one pass.
class ParallelDecoder final : public Source {
public:
    struct Options {
        int decoders = 1;
        std::size_t frames_ahead = 1; ///< For each. They all stay busy only if that is a whole segment.
    };

    /// `index` must outlive it. As a SegmentReader does, `read` throws NotCuttable if the index proves wrong.
    ParallelDecoder(InputOptions input, SourceInfo source, const FrameIndex& index,
                    std::vector<FrameRange> segments, const Options& options);
    ~ParallelDecoder() override;

    [[nodiscard]] const SourceInfo& info() const override { return info_; }
    std::optional<Item> read(const std::stop_token& stop) override;

private:
    struct Worker {
        explicit Worker(std::size_t frames_ahead) : frames({.items = frames_ahead}) {}

        Queue<Frame> frames;
        std::exception_ptr failure; ///< Set before `frames` is closed.
        std::jthread thread;
    };

    void decode(Worker& worker, std::size_t first_segment, const std::stop_token& stop);

    const InputOptions input_;
    const SourceInfo info_;
    const FrameIndex& index_;
    const std::vector<FrameRange> segments_;
    const std::size_t decoders_;
    std::size_t segment_ = 0; ///< The one that `read` is in,
    std::size_t taken_ = 0;   ///< and how many of its frames it has yielded.
    std::atomic<std::int64_t> damaged_ = 0;
    std::deque<Worker> workers_;
};

} // namespace pixelmill
