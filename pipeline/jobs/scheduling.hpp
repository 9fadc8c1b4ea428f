// How many segments or files run at once, with how many threads, and in what order.
#pragma once

#include "core/video_format.hpp"

#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

namespace pixelmill {

/// How many streams of such frames the memory can hold at once; at least one. `side_pixels` is the area of
/// the other videos that each decodes.
int jobs_within_memory(const VideoFormat& format, bool encodes, std::size_t side_pixels = 0);

/// Runs `work(worker, stop)` on `count` threads, and waits for them. The first failure stops the others, and
/// is thrown.
void parallel_for(int count, const std::stop_token& stop,
                  const std::function<void(int, const std::stop_token&)>& work);

/// How the segments of one file share the cores and a graphics card's hardware decoder (video engine).
struct ThreadBudget {
    struct Work {
        int cores = 1;
        int segments = 1;
        int inputs = 1;          ///< The videos that each segment decodes.
        std::optional<int> jobs; ///< What the user has asked for.
        int jobs_within_memory = 1;
        bool video_engine = false;       ///< There is one, and it is worth using for these frames.
        bool ample_video_engine = false; ///< It is so fast that software decoders would add little.
        bool encodes = false;
    };

    explicit ThreadBudget(const Work& work);

    /// For one of `concurrent` segments that are encoded at the same time.
    [[nodiscard]] int encoder_threads(int concurrent) const;

    int cores;
    int jobs;
    int in_hardware = 0;     ///< This many workers, the first ones, decode in hardware.
    int decoder_threads = 1; ///< Of each of the others.
};

/// Gives each worker a run of consecutive items, so that a worker's decoder can go on from one segment
/// into the next. Starting a decoder on a video engine takes 50 ms, and stalls all others meanwhile.
/// Thread-safe.
class WorkQueue {
public:
    WorkQueue(std::size_t items, std::size_t workers);

    /// The worker's next item. When its own run is used up, it takes over the back half of the longest run.
    std::optional<std::size_t> next(std::size_t worker);

    /// How many items will be in progress at the same time as this one, itself included, if all take equally
    /// long.
    [[nodiscard]] std::size_t concurrency_at(std::size_t item) const;

private:
    struct Run {
        std::size_t first = 0;
        std::size_t end = 0;

        [[nodiscard]] std::size_t size() const { return end - first; }
    };

    const std::size_t full_rounds_;
    const std::size_t in_last_round_; ///< This many workers, the first ones, start with one item more.
    std::mutex mutex_;
    std::vector<Run> runs_;
};

} // namespace pixelmill
