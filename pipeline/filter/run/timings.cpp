#include "filter/run/timings.hpp"

#include "compute/slot_ring.hpp"
#include "filter/plan/plan.hpp"
#include "filter/run/frame_future.hpp"

#include <algorithm>

namespace pixelmill {

void DeviceClock::add_busy_interval(Time start, Time end) {
    // Merges the interval with those that it touches.
    auto next = busy_intervals_.upper_bound(end);
    while (next != busy_intervals_.begin() && std::prev(next)->second >= start) {
        const auto [other_start, other_end] = *std::prev(next);
        timings_.busy -= other_end - other_start;
        start = std::min(start, other_start);
        end = std::max(end, other_end);
        busy_intervals_.erase(std::prev(next));
    }
    busy_intervals_.emplace(start, end);
    timings_.busy += end - start;

    constexpr std::size_t more_than_in_flight = 256;
    if (busy_intervals_.size() > more_than_in_flight)
        busy_intervals_.erase(busy_intervals_.begin());
}

void DeviceClock::add(const FrameFuture& finished) {
    add_step(finished);
    for (const FrameFuture& step : finished.later_steps_)
        add(step);
}

void DeviceClock::add_step(const FrameFuture& finished) {
    const auto& [plan, in_flight, passes] =
        std::tie(finished.plan_, finished.in_flight_, finished.timed_passes_);
    if (passes.empty() && !plan->passes.empty())
        return; // The frame is not timed.
    if (plan_.lock() != plan) {
        plan_ = plan;
        timings_.passes.clear();
        for (const Pass& pass : plan->passes)
            if (pass.runs_for_every_frame())
                timings_.passes.push_back({pass.name});
    }

    const int frames = in_flight->timed_frames;
    const auto measure = [&](const cl::Event& event) {
        const auto at = [&](cl_profiling_info moment) {
            cl_ulong nanoseconds = 0;
            clGetEventProfilingInfo(event(), moment, sizeof nanoseconds, &nanoseconds, nullptr);
            return Time(nanoseconds);
        };
        const Time start = at(CL_PROFILING_COMMAND_START);
        const Time end = std::max(start, at(CL_PROFILING_COMMAND_END));
        add_busy_interval(start, end);
        timings_.busy += (end - start) * (frames - 1);
        return (end - start) * frames;
    };
    for (const cl::Event& event : in_flight->uploads)
        timings_.upload += measure(event);
    for (const cl::Event& event : in_flight->downloads)
        timings_.download += measure(event);
    for (std::size_t i = 0; i < passes.size(); ++i) {
        const Time time = measure(in_flight->kernels[i]);
        timings_.kernels += time;
        if (!plan->passes[passes[i]].runs_for_every_frame())
            continue;
        const auto earlier = plan->passes.begin() + passes[i];
        DeviceTimings::Pass& pass =
            timings_
                .passes[std::ranges::count_if(plan->passes.begin(), earlier, &Pass::runs_for_every_frame)];
        pass.time += time;
        pass.frames += i == 0 || passes[i - 1] != passes[i] ? frames : 0;
    }
}

} // namespace pixelmill
