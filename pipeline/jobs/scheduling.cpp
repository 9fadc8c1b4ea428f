#include "jobs/scheduling.hpp"

#include "core/machine.hpp"

#include <algorithm>
#include <thread>
#include <vector>

namespace pixelmill {
namespace {

/// A hardware decoding session for each video engine of the largest cards. More would only take longer to
/// start.
constexpr int sessions_for_speed = 7;
/// Each session takes memory on the card.
constexpr int most_sessions = 16;
/// With this many threads, a software decoder is about as fast as a session, so they finish together.
constexpr int cores_for_a_decoder = 5;
constexpr int most_decoder_threads = 16; // libav advises against more.

int useful_jobs(const ThreadBudget::Work& work) {
    if (work.encodes || !work.video_engine)
        return work.cores;
    if (work.ample_video_engine)
        return std::min(work.cores, sessions_for_speed);
    return std::min(work.cores, sessions_for_speed + work.cores / cores_for_a_decoder);
}

/// A segment with several inputs has a decoder for each, and so does the work of several segments.
int useful_jobs_for_inputs(const ThreadBudget::Work& work) {
    if (work.inputs == 1 || (work.encodes && !work.video_engine))
        return useful_jobs(work);
    const int decoders = work.encodes ? 2 * most_sessions : useful_jobs(work);
    return std::clamp(decoders / work.inputs, 1, work.cores);
}

} // namespace

int jobs_within_memory(const VideoFormat& format, bool encodes, std::size_t side_pixels) {
    // Deep video is encoded with x265 by default, which takes much more than x264.
    const bool deep = format.pixels.depth > 8;
    const std::uint64_t bytes_per_pixel = encodes ? (deep ? 400 : 160) : (deep ? 100 : 50);
    constexpr std::uint64_t bytes_per_side_pixel = 50;
    constexpr std::uint64_t driver_bytes = 400 << 20;
    const std::uint64_t allowed = usable_memory_bytes() / 4 * 3;
    const std::uint64_t jobs = (allowed - std::min(allowed, driver_bytes)) /
                               (format.size.area() * bytes_per_pixel + side_pixels * bytes_per_side_pixel);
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

ThreadBudget::ThreadBudget(const Work& work)
    : cores(work.cores),
      jobs(std::min(work.jobs.value_or(std::min(useful_jobs_for_inputs(work), work.jobs_within_memory)),
                    work.segments)) {
    // Encoders need every core. Without them, software decoders use the cores that would be idle.
    if (work.video_engine && jobs > 1)
        in_hardware = std::min(most_sessions, work.encodes || work.ample_video_engine ? jobs : jobs * 3 / 4);
    decoder_threads =
        std::clamp((cores - in_hardware / 2) / std::max(1, jobs - in_hardware), 1, most_decoder_threads);
}

int ThreadBudget::encoder_threads(int concurrent) const {
    // An encoder's threads wait for each other, so it takes three to keep two cores busy. If the segments
    // alone fill the cores, one thread each is the most efficient.
    const bool cores_are_full = 8 * concurrent >= 7 * cores;
    return cores_are_full ? 1 : (3 * cores + concurrent) / (2 * concurrent);
}

WorkQueue::WorkQueue(std::size_t items, std::size_t workers)
    : full_rounds_(items / workers), in_last_round_(items % workers), runs_(workers) {
    for (std::size_t worker = 0, first = 0; worker < workers; first = runs_[worker++].end)
        runs_[worker] = {first, first + full_rounds_ + (worker < in_last_round_ ? 1 : 0)};
}

std::optional<std::size_t> WorkQueue::next(std::size_t worker) {
    const std::scoped_lock lock(mutex_);
    Run& own = runs_[worker];
    if (own.size() == 0) {
        Run& longest = *std::ranges::max_element(runs_, {}, &Run::size);
        own = {longest.first + longest.size() / 2, longest.end};
        longest.end = own.first;
    }
    return own.size() > 0 ? std::optional(own.first++) : std::nullopt;
}

std::size_t WorkQueue::concurrency_at(std::size_t item) const {
    const std::size_t longer_run = full_rounds_ + 1;
    const bool in_last_round = item < in_last_round_ * longer_run && item % longer_run == full_rounds_;
    return in_last_round ? in_last_round_ : runs_.size();
}

} // namespace pixelmill
