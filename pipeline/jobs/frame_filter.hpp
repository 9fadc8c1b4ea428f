#pragma once

#include "core/box_list.hpp"
#include "filter/adjustable_chain.hpp"
#include "filter/box_wait.hpp"
#include "filter/run/runner.hpp"
#include "jobs/frame_reader.hpp"
#include "stream/router.hpp"

namespace pixelmill {

/// Runs a job's chain on frames that a program hands in, in that program's thread. A frame's pixels are not
/// used after the call, so they may be the caller's own.
///
/// For one thread at a time. Its functions throw Error.
class FrameFilter {
public:
    /// `accept` chooses the format of the results. Its answer may change only when the input's format does.
    FrameFilter(const Engine& engine, const Job& job, const SourceInfo& source, Acceptor accept);

    /// Returns the frames that come out for this one: usually one. `values` hold for this call alone, as in
    /// AdjustableChain. The frame must have boxes if, and only if, a mask takes posted ones.
    std::vector<PlacedFrame> filter(Frame frame, const Filter::Values& values = {});
    /// Returns the frames that filters hold back. Afterwards no filter sees any frame or state from before.
    std::vector<PlacedFrame> drain();

private:
    void prepare(const VideoFormat& input, const Filter::Values& values);
    void add_held_boxes(Frame& frame);
    void collect(std::vector<FrameFuture> pending, std::vector<PlacedFrame>& frames) const;

    const Engine& engine_;
    AdjustableChain chain_;
    JobSideInputs side_inputs_;
    Router router_;
    std::optional<PlanRunner> runner_;
    std::shared_ptr<const PlannedChain> running_; ///< Null while the runner has no plan.
    std::optional<Filter::Values> values_;        ///< Those of the router's chain.
    std::optional<Placement> placement_;
    std::optional<BoxWait> box_wait_;
    std::optional<PostedBoxes> held_boxes_;
};

} // namespace pixelmill
