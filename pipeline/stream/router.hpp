#pragma once

#include "core/sink.hpp"
#include "core/source.hpp"
#include "filter/plan/planner.hpp"

#include <deque>
#include <future>
#include <mutex>
#include <set>

namespace pixelmill {

/// Where a stream's frames go, and by which plan. Immutable.
struct PlannedChain {
    Chain chain;
    Generation generation; ///< Of `chain`.
    std::vector<std::shared_ptr<Sink>> sinks;
    std::optional<VideoFormat> input; ///< Unknown until the first frame, and so is the plan.
    bool placeholder = false;         ///< The plan is for "no signal" pictures alone.
    std::shared_ptr<const Plan> plan;
};

struct RoutedFrame {
    std::shared_ptr<const PlannedChain> route;
    std::vector<Frame> side_frames; ///< One for each side input of the plan, in the format that it is for.
};

/// Holds a stream's PlannedChain, and replaces it when something changes. Thread-safe.
class Router {
public:
    Router(const Engine& engine, PlannedChain route, std::string stream_name, const SourceInfo& source,
           const std::vector<Notice>& announced, SideInputOpener open_side_input);

    /// Never waits for planning.
    [[nodiscard]] std::shared_ptr<const PlannedChain> current() const;
    /// The current routing, and the frames that its side inputs have for `frame`. It is planned again first
    /// if a format or the placeholder flag differs. A live stream does not wait for that on account of a side
    /// input, which shows "no signal" meanwhile. For one thread.
    RoutedFrame route_for(const Frame& frame, const std::stop_token& stop);
    /// Edits a copy of the routing, plans it, and puts it in place. If that throws, nothing has changed.
    /// The plan of `ahead`, whose chain the edit must set, is used if it is for the same input and sinks.
    std::shared_ptr<const PlannedChain> change(const std::function<void(PlannedChain&)>& edit,
                                               const PlannedChain* ahead = nullptr);
    /// Plans another chain for the current sinks, and changes nothing.
    [[nodiscard]] std::shared_ptr<const PlannedChain> plan_ahead(Chain chain, const VideoFormat& input) const;

private:
    /// Whether a mask might miss what it is meant to hide of a side input, because the place of that input in
    /// the picture follows from a guess at the camera's size.
    [[nodiscard]] bool masks_are_uncertain(const Chain& chain) const;
    /// "No signal" in exactly this format, even if that is not upright.
    const Frame& no_signal_in(const VideoFormat& format);
    void plan_in_background();
    [[nodiscard]] std::shared_ptr<const Plan> plan_for(const PlannedChain& route) const;

    const Engine& engine_;
    const std::string stream_name_;
    const bool live_;
    const Rational frame_rate_; ///< 0 for a live source, whose rate may change.
    const SubtitleLoader load_subtitles_;
    const SideInputOpener open_side_input_;

    std::mutex planning_;
    std::set<Notice> logged_notices_; ///< Each is logged only once.
    mutable std::mutex mutex_;
    std::shared_ptr<const PlannedChain> route_;

    // Of the thread that calls `route_for`.
    bool has_seen_camera_ = false;
    std::deque<Frame> no_signal_; ///< One for each format that has needed it lately.
    std::future<void> background_planning_;
};

} // namespace pixelmill
