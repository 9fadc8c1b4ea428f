// ring_bench KERNEL WIDTH HEIGHT: how fast YUV frames go through a kernel with no codec, beside the bus
// alone.
#include "compute/device.hpp"
#include "core/waiting.hpp"
#include "filter/file/words.hpp"
#include "filter/runner.hpp"

#include <cstring>
#include <deque>

namespace pixelmill {
namespace {

constexpr std::size_t frames_in_flight = 4;

/// Calls `step` for two seconds after a warm-up, and returns how often it did each second.
double rate_of(const std::function<void()>& step) {
    for (int i = 0; i < 50; ++i)
        step();
    const auto start = Clock::now();
    double count = 0;
    for (; Clock::now() - start < std::chrono::seconds(2); ++count)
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

void measure(const std::string& kernel, Size size) {
    const Engine engine({}, {});
    const VideoFormat format{.size = size, .pixels = pixels::yuv420, .colour = {Matrix::bt709, false}};
    FramePool pool = engine.device().pinned().make_pool();
    const Frame frame = pool.make(format);
    std::memset(frame.planes[0].data, 100, packed_bytes(format));

    Runner runner(engine);
    runner.use(make_plan(
        engine,
        {.input = format, .chain = {Filter::parse(shell_quoted(kernel))}, .outputs = {std::identity()}}));
    DeviceClock clock;
    std::deque<Job> jobs;
    const double ring = rate_of([&] {
        jobs.push_back(runner.submit(frame));
        if (jobs.size() == frames_in_flight) {
            jobs.front().wait();
            clock.add(jobs.front());
            jobs.pop_front();
        }
    });
    jobs.clear();

    const DeviceTimings& times = clock.timings();
    fmt::print("{{\"ring_fps\": {}, \"bus_fps\": {}, \"overlap\": {}}}\n", ring,
               bus_rate(engine.device(), frame, pool.make(format)),
               to_seconds(times.upload + times.kernels + times.download) / to_seconds(times.busy));
}

} // namespace
} // namespace pixelmill

int main(int argc, char** argv) try {
    if (argc != 4)
        throw pixelmill::UsageError("usage: ring_bench KERNEL WIDTH HEIGHT");
    pixelmill::measure(argv[1], {std::stoi(argv[2]), std::stoi(argv[3])});
} catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
}
