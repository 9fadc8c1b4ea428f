// ring_bench KERNEL WIDTH HEIGHT: how fast YUV frames go through a kernel with no codec, beside the bus.
#include "compute/device.hpp"
#include "core/waiting.hpp"
#include "filter/parse/shell_words.hpp"
#include "filter/run/runner.hpp"

#include <cstring>
#include <deque>

namespace pixelmill {
namespace {

constexpr std::size_t frames_in_flight = 4;

/// Calls `step` for a second after a warm-up, and returns how often it did each second.
double rate_of(const std::function<void()>& step) {
    for (int i = 0; i < 50; ++i)
        step();
    const auto start = Clock::now();
    double count = 0;
    for (; Clock::now() - start < std::chrono::seconds(1); ++count)
        step();
    return count / to_seconds(Clock::now() - start);
}

double bus_rate(Device& device, const Frame& from, const Frame& to) {
    const std::size_t bytes = packed_bytes(from.format);
    const cl::CommandQueue up(device.context());
    const cl::CommandQueue down(device.context());
    const cl::Buffer target = device.make_buffer(bytes);
    const cl::Buffer source = device.make_buffer(bytes, {from.planes[0].data, bytes});
    std::deque<std::vector<cl::Event>> pending;
    const double rate = rate_of([&] {
        std::vector<cl::Event>& events = pending.emplace_back(2);
        up.enqueueWriteBuffer(target, CL_FALSE, 0, bytes, from.planes[0].data, nullptr, &events.front());
        down.enqueueReadBuffer(source, CL_FALSE, 0, bytes, to.planes[0].data, nullptr, &events.back());
        up.flush();
        down.flush();
        if (pending.size() == frames_in_flight) {
            cl::Event::waitForEvents(pending.front());
            pending.pop_front();
        }
    });
    up.finish();
    down.finish();
    return rate;
}

Frame pinned_frame(const Engine& engine, Size size) {
    Frame frame = engine.device().pinned().make_pool().make(
        {.size = size, .pixels = pixels::yuv420, .colour = {Matrix::bt709, false}});
    std::memset(frame.planes[0].data, 100, packed_bytes(frame.format));
    return frame;
}

double ring_rate(const Engine& engine, const Filter& filter, Size size, DeviceClock& clock) {
    const Frame frame = pinned_frame(engine, size);
    PlanRunner runner(engine);
    runner.use(make_plan(engine, {.input = frame.format, .chain = {filter}, .outputs = {std::identity()}}));
    std::deque<FrameFuture> jobs;
    return rate_of([&] {
        jobs.push_back(runner.submit(frame));
        if (jobs.size() == frames_in_flight) {
            jobs.front().wait();
            clock.add(jobs.front());
            jobs.pop_front();
        }
    });
}

void measure(const std::string& kernel, Size size) {
    const Filter filter = Filter::parse(shell_quoted(kernel));
    DeviceClock clock;
    const double timed_rate = ring_rate(Engine({}, {}), filter, size, clock);
    const DeviceTimings times = clock.timings();

    const Engine engine({.timed = false}, {});
    const double rate = ring_rate(engine, filter, size, clock);
    fmt::print("{{\"ring_fps\": {}, \"timed_fps\": {}, \"bus_fps\": {}, \"overlap\": {}}}\n", rate,
               timed_rate, bus_rate(engine.device(), pinned_frame(engine, size), pinned_frame(engine, size)),
               to_seconds(times.upload + times.kernels + times.download) / to_seconds(times.busy));
}

} // namespace
} // namespace pixelmill

int main(int argc, char** argv) try {
    setenv(pixelmill::pocl_specialization_variable, "0", 0);
    if (argc != 4)
        throw pixelmill::UsageError("usage: ring_bench KERNEL WIDTH HEIGHT");
    pixelmill::measure(argv[1], {std::stoi(argv[2]), std::stoi(argv[3])});
} catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
}
