#include "jobs/progress.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

void add_timings(DeviceTimings& sum, const DeviceTimings& more) {
    sum.upload += more.upload;
    sum.kernels += more.kernels;
    sum.download += more.download;
    sum.busy += more.busy;
    for (std::size_t i = 0; i < more.passes.size(); ++i) {
        const DeviceTimings::Pass& pass = more.passes[i];
        // A chain may hold one filter twice, so search for the name from the same position on.
        const auto from =
            sum.passes.begin() + std::min(std::ssize(sum.passes), static_cast<std::ptrdiff_t>(i));
        auto same = std::ranges::find(from, sum.passes.end(), pass.name, &DeviceTimings::Pass::name);
        if (same == sum.passes.end())
            same = sum.passes.insert(same, {.name = pass.name});
        same->time += pass.time;
        same->frames += pass.frames;
    }
}

} // namespace

Totals& Totals::operator+=(const Totals& other) {
    streams.frames_in += other.streams.frames_in;
    streams.frames_out += other.streams.frames_out;
    streams.frames_dropped += other.streams.frames_dropped;
    streams.position += other.streams.position;
    streams.decode_time += other.streams.decode_time;
    streams.submit_time += other.streams.submit_time;
    streams.encode_time += other.streams.encode_time;
    if (const auto since = other.streams.on_device_since)
        streams.on_device_since = std::min(*since, streams.on_device_since.value_or(*since));
    add_timings(streams.device, other.streams.device);
    frames_reused += other.frames_reused;
    segments += other.segments;
    jobs = std::max(jobs, other.jobs);
    return *this;
}

void Progress::begin(const Workload& workload) {
    const std::scoped_lock lock(mutex_);
    duration_ = workload.duration;
    ended_ = {.frames_reused = workload.frames_reused, .segments = workload.segments, .jobs = workload.jobs};
}

Stream::Outcome Progress::run(Stream& stream, const std::stop_token& stop, std::size_t overlap) {
    std::unique_lock lock(mutex_);
    const auto entry = running_.insert(running_.end(), &stream);
    lock.unlock();
    const auto add_to_totals = [&] {
        lock.lock();
        running_.erase(entry);
        Totals own{.streams = stream.stats()};
        own.streams.frames_out -= std::min(own.streams.frames_out, static_cast<std::int64_t>(overlap));
        ended_ += own;
    };
    try {
        const Stream::Outcome outcome = stream.run(stop);
        add_to_totals();
        return outcome;
    } catch (...) {
        add_to_totals();
        throw;
    }
}

Totals Progress::totals() const {
    const std::scoped_lock lock(mutex_);
    Totals totals = ended_;
    for (const Stream* stream : running_)
        totals += {.streams = stream->stats()};
    if (duration_ > Time::zero())
        totals.fraction_done = std::min(1.0, to_seconds(totals.streams.position) / to_seconds(*duration_));
    return totals;
}

} // namespace pixelmill
