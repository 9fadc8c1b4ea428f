#include "stream/router.hpp"

#include "av/input/subtitle_file.hpp"
#include "core/error.hpp"
#include "core/no_signal.hpp"

namespace pixelmill {

Router::Router(const Engine& engine, PlannedChain route, std::string stream_name, const SourceInfo& source,
               const std::vector<Notice>& announced, SideInputOpener open_side_input)
    : engine_(engine), stream_name_(std::move(stream_name)), live_(source.live),
      frame_rate_(source.live ? Rational() : source.frame_rate),
      load_subtitles_(source.load_subtitles ? source.load_subtitles : load_subtitles),
      open_side_input_(std::move(open_side_input)), route_(std::make_shared<PlannedChain>(std::move(route))) {
    logged_notices_.insert(announced.begin(), announced.end());
}

std::shared_ptr<const PlannedChain> Router::current() const {
    const std::scoped_lock lock(mutex_);
    return route_;
}

RoutedFrame Router::route_for(const Frame& frame, const std::stop_token& stop) {
    const auto plan_for_frame = [&](PlannedChain& changed) {
        changed.input = frame.format;
        changed.placeholder = frame.properties.placeholder;
    };
    auto route = current();
    if (route->input != frame.format || route->placeholder != frame.properties.placeholder)
        route = change(plan_for_frame);

    has_seen_camera_ = has_seen_camera_ || !frame.properties.placeholder;
    for (;; route = change(plan_for_frame)) {
        std::vector<Frame> side_frames;
        bool fits = true;
        for (const PlannedSideInput& side : facts_of(*route->plan).side_inputs) {
            Frame& side_frame = side_frames.emplace_back(side.source->frame_at(frame.properties.time, stop));
            fits = fits && side_frame.format == side.format;
            if (live_ &&
                (side_frame.format != side.format ||
                 (side.source->kind() != SideInput::Kind::still && masks_are_uncertain(route->chain))))
                side_frame = no_signal_in(side.format);
        }
        if (live_ && !fits)
            plan_in_background();
        if (live_ || fits)
            return {route, std::move(side_frames)};
    }
}

bool Router::masks_are_uncertain(const Chain& chain) const {
    if (has_seen_camera_)
        return false;
    const auto first_reader =
        std::ranges::find_if(chain, [](const Filter& filter) { return !side_inputs_of({filter}).empty(); });
    return std::any_of(first_reader, chain.end(), is_mask);
}

const Frame& Router::no_signal_in(const VideoFormat& format) {
    if (const auto drawn = std::ranges::find(no_signal_, format, &Frame::format); drawn != no_signal_.end())
        return *drawn;
    if (constexpr std::size_t most_kept = 16; no_signal_.size() == most_kept)
        no_signal_.pop_front();
    VideoFormat as_stored = format;
    as_stored.orientation = {};
    no_signal_.push_back(no_signal_picture(as_stored));
    no_signal_.back().format = format;
    return no_signal_.back();
}

void Router::plan_in_background() {
    if (background_planning_.valid() && background_planning_.wait_for(Time{}) != std::future_status::ready)
        return;
    if (background_planning_.valid())
        background_planning_.get(); // Throws if the last one has failed.
    background_planning_ = std::async(std::launch::async, [this] { change([](PlannedChain&) {}); });
}

std::shared_ptr<const Plan> Router::plan_for(const PlannedChain& route) const {
    PlanRequest request{.input = route.input.value(),
                        .chain = route.chain,
                        .stream_name = stream_name_,
                        .live = live_,
                        .load_subtitles = load_subtitles_,
                        .open_side_input = open_side_input_};
    request.frame_rate = frame_rate_;
    request.outputs_take_any_strides = std::ranges::all_of(route.sinks, &Sink::takes_any_strides);
    for (const auto& sink : route.sinks)
        if (sink->wants_pictures())
            request.outputs.emplace_back(
                [&sink](const VideoFormat& offered) { return sink->accept(offered); });
        else
            request.outputs.emplace_back();
    try {
        return make_plan(engine_, request);
    } catch (const SizeError&) {
        if (!route.placeholder)
            throw;
    }
    // The chain does not fit the size of "no signal", which is only a guess at the camera's size. That
    // picture hides nothing, so it may go out unfiltered.
    request.chain.clear();
    return make_plan(engine_, request);
}

std::shared_ptr<const PlannedChain> Router::plan_ahead(Chain chain, const VideoFormat& input) const {
    auto route = std::make_shared<PlannedChain>(
        PlannedChain{.chain = std::move(chain), .sinks = current()->sinks, .input = input});
    route->plan = plan_for(*route);
    return route;
}

std::shared_ptr<const PlannedChain> Router::change(const std::function<void(PlannedChain&)>& edit,
                                                   const PlannedChain* ahead) {
    const std::scoped_lock one_at_a_time(planning_);
    const auto old = current(); // So that a detached sink is not destroyed under the lock.
    auto route = std::make_shared<PlannedChain>(*old);
    edit(*route);

    if (route->input) {
        const bool planned = ahead && ahead->input == route->input && ahead->sinks == route->sinks;
        route->plan = planned ? ahead->plan : plan_for(*route);
        for (const Notice& notice : facts_of(*route->plan).notices)
            if (logged_notices_.insert(notice).second)
                notice.log(stream_name_);
    }

    const std::scoped_lock lock(mutex_);
    route_ = route;
    return route;
}

} // namespace pixelmill
