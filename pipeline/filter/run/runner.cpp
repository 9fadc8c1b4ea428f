#include "filter/run/runner.hpp"

#include "filter/run/executor.hpp"

#include <algorithm>

namespace pixelmill {

struct PendingFrame::State : Executor::Work {};

PendingFrame::PendingFrame(std::unique_ptr<State> state) : state_(std::move(state)) {}
PendingFrame::PendingFrame(PendingFrame&& other) noexcept = default;
PendingFrame& PendingFrame::operator=(PendingFrame&& other) noexcept = default;
PendingFrame::~PendingFrame() = default;

std::vector<Frame> PendingFrame::wait() {
    InFlightFrame& in_flight = *state_->in_flight;
    explaining_opencl("filtering", [&] { in_flight.wait(); });
    in_flight.input = {};
    std::vector<Frame> frames;
    if (!in_flight.outputs.empty())
        for (const std::size_t output : state_->plan->output_order)
            frames.push_back(in_flight.outputs[output]);
    return frames;
}

Runner::Runner(const Engine& engine)
    : engine_(engine), executor_(explaining_opencl(engine.device_name(), [&] {
          return std::make_unique<Executor>(engine.device());
      })) {}

Runner::~Runner() = default;

std::vector<PendingFrame> Runner::use(std::shared_ptr<const Plan> plan) {
    std::vector<PendingFrame> jobs =
        executor_->can_continue_with(*plan) ? std::vector<PendingFrame>() : drain();
    explaining_opencl(engine_.device_name(), [&] { executor_->use(std::move(plan)); });
    return jobs;
}

PendingFrame Runner::step(const Frame* frame) {
    return explaining_opencl(engine_.device_name(), [&] {
        return PendingFrame(
            std::make_unique<PendingFrame::State>(PendingFrame::State{executor_->step(frame)}));
    });
}

PendingFrame Runner::submit(const Frame& frame) {
    return step(&frame);
}

std::vector<PendingFrame> Runner::drain() {
    std::vector<PendingFrame> jobs;
    while (executor_->holds_frames())
        jobs.push_back(step(nullptr));
    executor_->forget_frames();
    return jobs;
}

void DeviceClock::cover(Time start, Time end) {
    // Merges the stretch with those that it touches.
    auto next = covered_.upper_bound(end);
    while (next != covered_.begin() && std::prev(next)->second >= start) {
        const auto [other_start, other_end] = *std::prev(next);
        timings_.busy -= other_end - other_start;
        start = std::min(start, other_start);
        end = std::max(end, other_end);
        covered_.erase(std::prev(next));
    }
    covered_.emplace(start, end);
    timings_.busy += end - start;

    constexpr std::size_t more_than_in_flight = 256;
    if (covered_.size() > more_than_in_flight)
        covered_.erase(covered_.begin());
}

void DeviceClock::add(const PendingFrame& job) {
    const auto& [plan, in_flight, passes] = static_cast<const Executor::Work&>(*job.state_);
    if (passes.empty() && !plan->passes.empty())
        return; // The device is not timed.
    if (plan_.lock() != plan) {
        plan_ = plan;
        timings_.passes.clear();
        for (const Pass& pass : plan->passes)
            if (!pass.primes)
                timings_.passes.push_back({pass.name});
    }

    const auto measure = [&](const cl::Event& event) {
        const auto at = [&](cl_profiling_info moment) {
            cl_ulong nanoseconds = 0;
            clGetEventProfilingInfo(event(), moment, sizeof nanoseconds, &nanoseconds, nullptr);
            return Time(nanoseconds);
        };
        const Time start = at(CL_PROFILING_COMMAND_START);
        const Time end = std::max(start, at(CL_PROFILING_COMMAND_END));
        cover(start, end);
        return end - start;
    };
    for (const cl::Event& event : in_flight->uploads)
        timings_.upload += measure(event);
    for (const cl::Event& event : in_flight->downloads)
        timings_.download += measure(event);
    for (std::size_t i = 0; i < passes.size(); ++i) {
        const Time time = measure(in_flight->kernels[i]);
        timings_.kernels += time;
        if (plan->passes[passes[i]].primes)
            continue;
        const auto earlier = plan->passes.begin() + passes[i];
        DeviceTimings::Pass& pass =
            timings_.passes[std::ranges::count(plan->passes.begin(), earlier, false, &Pass::primes)];
        pass.time += time;
        pass.frames += i == 0 || passes[i - 1] != passes[i] ? 1 : 0;
    }
}

std::vector<Frame> apply(const Engine& engine, const PlanRequest& request, const std::vector<Frame>& frames) {
    Runner runner(engine);
    runner.use(make_plan(engine, request));
    std::vector<Frame> results;
    for (const Frame& frame : frames)
        std::ranges::move(runner.submit(frame).wait(), std::back_inserter(results));
    for (PendingFrame& job : runner.drain())
        std::ranges::move(job.wait(), std::back_inserter(results));
    return results;
}

} // namespace pixelmill
