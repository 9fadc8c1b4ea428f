#include "jobs/thread_budget.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

/// They fill the seven engines of the largest cards. More would only take longer to start.
constexpr int sessions_for_speed = 8;
/// Each takes memory on the card.
constexpr int most_sessions = 16;
/// With as many threads, a software decoder is about as fast as a session, so they finish together.
constexpr int cores_for_a_decoder = 5;
constexpr int most_decoder_threads = 16; // libav advises against more.

int useful_jobs(const ThreadBudget::Work& work) {
    if (work.encodes || !work.video_engine)
        return work.cores;
    return std::min(work.cores, sessions_for_speed + work.cores / cores_for_a_decoder);
}

} // namespace

ThreadBudget::ThreadBudget(const Work& work)
    : cores(work.cores),
      jobs(
          std::min(work.jobs.value_or(std::min(useful_jobs(work), work.jobs_within_memory)), work.segments)) {
    // Encoders need every core. Without them, software decoders use the cores that would be idle.
    if (work.video_engine && jobs > 1)
        in_hardware = std::min(most_sessions, work.encodes ? jobs : jobs * 3 / 4);
    decoder_threads =
        std::clamp((cores - in_hardware / 2) / std::max(1, jobs - in_hardware), 1, most_decoder_threads);
}

int ThreadBudget::encoder_threads(int company) const {
    // An encoder's threads wait for each other, so it takes three to fill two cores, and one alone does the
    // most with its own.
    const bool cores_are_full = 8 * company >= 7 * cores;
    return cores_are_full ? 1 : (3 * cores + company) / (2 * company);
}

} // namespace pixelmill
