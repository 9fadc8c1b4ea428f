#include "stream/router.hpp"

#include <spdlog/spdlog.h>

namespace pixelmill {

Router::Router(const Engine& engine, Routing route, std::string stream_name, bool live,
               const std::vector<std::string>& announced)
    : engine_(engine), stream_name_(std::move(stream_name)), live_(live),
      route_(std::make_shared<Routing>(std::move(route))) {
    announced_.insert(announced.begin(), announced.end());
}

std::shared_ptr<const Routing> Router::current() const {
    const std::scoped_lock lock(mutex_);
    return route_;
}

std::shared_ptr<const Routing> Router::route_for(const VideoFormat& input) {
    auto route = current();
    return route->input == input ? route : change([&](Routing& changed) { changed.input = input; });
}

std::shared_ptr<const Routing> Router::change(const std::function<void(Routing&)>& edit) {
    const std::scoped_lock one_at_a_time(planning_);
    const auto old = current(); // So that a detached sink is not destroyed under the lock.
    auto route = std::make_shared<Routing>(*old);
    edit(*route);

    if (route->input) {
        PlanRequest request{
            .input = *route->input, .chain = route->chain, .stream_name = stream_name_, .live = live_};
        for (const auto& sink : route->sinks)
            request.outputs.emplace_back(
                [&sink](const VideoFormat& offered) { return sink->accept(offered); });
        route->plan = make_plan(engine_, request);
        for (const std::string& notice : facts_of(*route->plan).notices)
            if (announced_.insert(notice).second)
                spdlog::info("{}: {}", stream_name_, notice);
    }

    const std::scoped_lock lock(mutex_);
    route_ = route;
    return route;
}

} // namespace pixelmill
