#pragma once

#include "filter/plan/planner.hpp"
#include "filter/run/timings.hpp"

namespace pixelmill {

class Executor;

/// Work that is on the device. Destroying it waits for that work.
class PendingFrame {
public:
    PendingFrame(PendingFrame&& other) noexcept;
    PendingFrame& operator=(PendingFrame&& other) noexcept;
    ~PendingFrame();

    /// Waits, and returns a frame for each output of the plan's request; or none, while a filter is
    /// holding the frame back until it has seen the next. Throws Error.
    std::vector<Frame> wait();

private:
    friend class Runner;
    friend class DeviceClock;
    struct State;
    explicit PendingFrame(std::unique_ptr<State> state);
    std::unique_ptr<State> state_;
};

/// Sends frames through plans without waiting for them. For one thread; its jobs may go to another.
/// Its functions throw Error.
class Runner {
public:
    explicit Runner(const Engine& engine);
    ~Runner();

    /// Changes the plan. Returns the jobs for frames that the old one held back and the new one cannot take
    /// over.
    std::vector<PendingFrame> use(std::shared_ptr<const Plan> plan);
    /// The frame must have the plan's input format.
    PendingFrame submit(const Frame& frame);
    /// The jobs for all frames that are held back. Afterwards no filter remembers any frame.
    std::vector<PendingFrame> drain();

private:
    PendingFrame step(const Frame* frame);

    const Engine& engine_;
    std::unique_ptr<Executor> executor_;
};

/// Adds up the device's time for finished jobs.
class DeviceClock {
public:
    void add(const PendingFrame& job);
    [[nodiscard]] const DeviceTimings& timings() const { return timings_; }

private:
    void cover(Time start, Time end);

    DeviceTimings timings_;
    std::weak_ptr<const Plan> plan_;
    std::map<Time, Time> covered_; ///< The latest stretches in which the device was busy.
};

/// Filters some frames from start to end, for the request's only output.
std::vector<Frame> apply(const Engine& engine, const PlanRequest& request, const std::vector<Frame>& frames);

} // namespace pixelmill
