#include "jobs/parallel_for.hpp"

#include "core/machine.hpp"

#include <algorithm>
#include <thread>
#include <vector>

namespace pixelmill {

int jobs_within_memory(const VideoFormat& format, bool encodes) {
    // Deep video is encoded with x265 by default, which takes much more than x264.
    const bool deep = format.pixels.depth > 8;
    const std::uint64_t bytes_per_pixel = encodes ? (deep ? 400 : 160) : (deep ? 100 : 50);
    constexpr std::uint64_t driver_bytes = 400 << 20;
    const std::uint64_t allowed = usable_memory_bytes() / 4 * 3;
    const std::uint64_t jobs =
        (allowed - std::min(allowed, driver_bytes)) / (format.size.area() * bytes_per_pixel);
    return static_cast<int>(std::clamp<std::uint64_t>(jobs, 1, 1024));
}

void parallel_for(int count, const std::stop_token& stop,
                  const std::function<void(int, const std::stop_token&)>& work) {
    std::stop_source stopping;
    const std::stop_callback on_stop(stop, [&] { stopping.request_stop(); });
    std::exception_ptr failure;
    {
        std::vector<std::jthread> workers;
        workers.reserve(count);
        for (int worker = 0; worker < count; ++worker)
            workers.emplace_back([&, worker] {
                try {
                    work(worker, stopping.get_token());
                } catch (...) {
                    if (stopping.request_stop())
                        failure = std::current_exception();
                }
            });
    }
    if (failure)
        std::rethrow_exception(failure);
}

} // namespace pixelmill
