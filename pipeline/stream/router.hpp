#pragma once

#include "core/sink.hpp"
#include "core/source.hpp"
#include "filter/plan/planner.hpp"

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

/// Holds a stream's PlannedChain, and replaces it when something changes. Thread-safe.
class Router {
public:
    Router(const Engine& engine, PlannedChain route, std::string stream_name, const SourceInfo& source,
           const std::vector<Notice>& announced);

    /// Never waits for planning.
    [[nodiscard]] std::shared_ptr<const PlannedChain> current() const;
    /// The current routing. It is planned again first if the frame's format or placeholder flag differs.
    std::shared_ptr<const PlannedChain> route_for(const Frame& frame);
    /// Edits a copy of the routing, plans it, and puts it in place. If that throws, nothing has changed.
    std::shared_ptr<const PlannedChain> change(const std::function<void(PlannedChain&)>& edit);

private:
    [[nodiscard]] std::shared_ptr<const Plan> plan_for(const PlannedChain& route) const;

    const Engine& engine_;
    const std::string stream_name_;
    const bool live_;
    const SubtitleLoader load_subtitles_;

    std::mutex planning_;
    std::set<Notice> logged_notices_; ///< Each is logged only once.
    mutable std::mutex mutex_;
    std::shared_ptr<const PlannedChain> route_;
};

} // namespace pixelmill
