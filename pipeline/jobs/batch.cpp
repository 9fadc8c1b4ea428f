#include "jobs/batch.hpp"

#include "core/error.hpp"
#include "jobs/scheduling.hpp"

#include <spdlog/spdlog.h>

#include <atomic>

namespace pixelmill {
namespace {

constexpr Time longest_short_file = std::chrono::seconds(60);

/// Empty files count too.
double weight_of(const BatchItem& item) {
    return static_cast<double>(item.bytes) + 1;
}

} // namespace

FileBatch::FileBatch(EngineAccess engine, Job model, std::vector<BatchItem> items)
    : engine_(std::move(engine)), model_(std::move(model)) {
    for (std::size_t i = 0; i < items.size(); ++i)
        if (!model_.shard || model_.shard->has(i))
            all_bytes_ += weight_of(items_.emplace_back(std::move(items[i])));
}

FileBatch::Result FileBatch::attempt(const BatchItem& item, int concurrent, Progress& progress,
                                     const std::stop_token& stop) {
    Job job = item.job(model_);
    if (concurrent > 1) {
        job.jobs = 1;
        job.cores = job.input.decoder_threads = job.output.encoder_threads =
            std::max(1, job.cores / concurrent);
        if (job.input.decoding == Decoding::automatic) // Hardware starts too slowly for a short file.
            job.input.decoding = Decoding::software;
    }
    const auto fits_beside_others = [concurrent](const SourceInfo& info) {
        return concurrent == 1 ||
               (info.duration <= longest_short_file &&
                (!info.first_format || jobs_within_memory(*info.first_format, true) >= concurrent));
    };
    try {
        return run_unless_done(engine_, std::move(job), progress, stop, fits_beside_others).result;
    } catch (const OutputTaken& error) {
        throw Error("{}; give --overwrite to replace it", error.what());
    }
}

FileBatch::Result FileBatch::process(const BatchItem& item, int concurrent, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    Progress& progress = running_[&item];
    lock.unlock();

    Result result;
    try {
        result = attempt(item, concurrent, progress, stop);
    } catch (const std::exception& error) {
        if (stop.stop_requested())
            return RecordedRun::Result::stopped;
        engine_(); // If the device is what failed, this throws, and ends the batch.
        if (!dynamic_cast<const UsageError*>(&error))
            work_failed_ = true;
        const std::string_view message = error.what();
        const bool names_file = message.find(item.input.filename().string()) != std::string_view::npos;
        spdlog::error("{}{}", names_file ? "" : item.input.string() + ": ", message);
    }

    lock.lock();
    ended_ += progress.totals();
    ended_.jobs = std::max(ended_.jobs, concurrent);
    running_.erase(&item);
    ended_bytes_ += result == RecordedRun::Result::declined ? 0 : weight_of(item);
    counts_.filtered += result == RecordedRun::Result::filtered;
    counts_.skipped += result == RecordedRun::Result::done_before;
    counts_.failed += !result;
    return result;
}

Stream::Outcome FileBatch::run(const std::stop_token& stop) {
    const int jobs = std::min(model_.jobs.value_or(model_.cores), static_cast<int>(items_.size()));
    std::vector<Result> results(items_.size());
    std::atomic<std::size_t> next = 0;
    parallel_for(jobs, stop, [&](int, const std::stop_token& worker_stop) {
        for (std::size_t i = 0; !worker_stop.stop_requested() && (i = next++) < items_.size();)
            results[i] = process(items_[i], jobs, worker_stop);
    });
    for (std::size_t i = 0; i < items_.size() && !stop.stop_requested(); ++i)
        if (results[i] == RecordedRun::Result::declined)
            process(items_[i], 1, stop);
    return stop.stop_requested() ? Stream::Outcome::stopped : Stream::Outcome::finished;
}

Totals FileBatch::totals() const {
    const std::scoped_lock lock(mutex_);
    Totals totals = ended_;
    double bytes = ended_bytes_;
    for (const auto& [item, progress] : running_) {
        const Totals own = progress.totals();
        totals += own;
        bytes += weight_of(*item) * own.fraction_done.value_or(0);
    }
    totals.fraction_done = bytes / std::max(1.0, all_bytes_);
    return totals;
}

FileBatch::Counts FileBatch::counts() const {
    const std::scoped_lock lock(mutex_);
    return counts_;
}

} // namespace pixelmill
