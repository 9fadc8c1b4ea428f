#include "stream/files/batch.hpp"

#include "core/error.hpp"
#include "core/fingerprint.hpp"
#include "stream/files/crew.hpp"
#include "stream/files/recipe.hpp"

#include <spdlog/spdlog.h>

#include <atomic>
#include <fstream>

namespace pixelmill {
namespace {

namespace fs = std::filesystem;

constexpr Time longest_short_file = std::chrono::seconds(60);

/// An empty file beside an output, whose name says that these very contents came from this recipe.
class Receipt {
public:
    explicit Receipt(const Task& task)
        : output_(task.output.location), recipe_(recipe_of(task) + output_.filename().string()) {}

    [[nodiscard]] bool stands() const { return is_regular_file(output_) && exists(path_for(output_)); }

    /// `contents` is about to become the output.
    void issue(const fs::path& contents) const {
        const fs::path path = path_for(contents);
        create_directory(path.parent_path());
        if (!std::ofstream(path))
            throw Error("cannot create {}: {}", path.string(), errno_text());
    }

private:
    [[nodiscard]] fs::path path_for(const fs::path& contents) const {
        return output_.parent_path() / ".pixelmill" / fingerprint_of(recipe_ + sample_of(contents));
    }

    const fs::path output_;
    const std::string recipe_;
};

/// Empty files count too.
double weight_of(const BatchItem& item) {
    return static_cast<double>(item.bytes) + 1;
}

void make_folder_for(const fs::path& output) {
    std::error_code failure;
    if (create_directories(output.parent_path(), failure); failure)
        throw Error("cannot create {}: {}", output.parent_path().string(), failure.message());
}

} // namespace

FileBatch::FileBatch(EngineAccess engine, Task model, std::vector<BatchItem> items)
    : engine_(std::move(engine)), model_(std::move(model)) {
    for (std::size_t i = 0; i < items.size(); ++i)
        if (!model_.shard || model_.shard->has(i))
            all_bytes_ += weight_of(items_.emplace_back(std::move(items[i])));
}

Task FileBatch::task_for(const BatchItem& item, int neighbours) const {
    Task task = model_;
    task.shard.reset();
    task.input.location = item.input;
    task.input.self_contained = true;
    // A codec and a format are meant for the videos.
    if (is_picture_extension(item.input.extension()) && is_picture_extension(item.output.extension()) &&
        !(task.output.codec.empty() && task.output.format.empty()))
        task.output = {.location = task.output.location, .overwrite = task.output.overwrite};
    task.output.literal = true;
    if (task.output.location != "null")
        task.output.location = item.output;
    if (neighbours > 1) {
        task.jobs = 1;
        task.cores = task.input.decoder_threads = task.output.encoder_threads =
            std::max(1, task.cores / neighbours);
        if (task.input.decoding == Decoding::automatic) // A session takes longer to start than a short file.
            task.input.decoding = Decoding::software;
    }
    return task;
}

FileBatch::Result FileBatch::attempt(const BatchItem& item, int neighbours, Tally& tally,
                                     const std::stop_token& stop) {
    if (!item.problem.empty())
        throw Error("{}", item.problem);
    Task task = task_for(item, neighbours);
    const auto receipt = task.output.location != "null" ? std::optional(Receipt(task)) : std::nullopt;
    if (receipt) {
        const bool taken = exists(item.output); // First, since another run may finish it at any moment.
        if (receipt->stands())
            return Result::skipped;
        if (taken && !task.output.overwrite)
            throw Error("{} exists, but was made with other settings or from another input; give --overwrite "
                        "to replace it",
                        item.output.string());
    }

    std::shared_ptr<Source> source = open_input(task.input, stop);
    const SourceInfo& info = source->info();
    if (neighbours > 1 && (info.duration > longest_short_file ||
                           (info.first_format && jobs_within_memory(*info.first_format, true) < neighbours)))
        return Result::deferred;
    if (receipt) {
        make_folder_for(item.output);
        task.output.before_commit = [&, reading = std::weak_ptr(source)](const fs::path& file) {
            last_write_time(file, last_write_time(item.input));
            if (const auto one_pass = reading.lock(); !one_pass || !one_pass->broke_off())
                receipt->issue(file);
        };
    }
    try {
        const Stream::Outcome outcome = run_task(engine_, task, std::move(source), tally, stop);
        return outcome == Stream::Outcome::finished ? Result::filtered : Result::stopped;
    } catch (const Error&) {
        if (receipt && receipt->stands())
            return Result::skipped; // Another run was quicker.
        throw;
    }
}

FileBatch::Result FileBatch::process(const BatchItem& item, int neighbours, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    Tally& tally = running_[&item];
    lock.unlock();

    Result result = Result::failed;
    try {
        result = attempt(item, neighbours, tally, stop);
    } catch (const std::exception& error) {
        if (stop.stop_requested())
            return Result::stopped;
        engine_(); // If the device is what failed, this throws, and ends the batch.
        if (!dynamic_cast<const UsageError*>(&error))
            work_failed_ = true;
        const std::string_view message = error.what();
        const bool names_file = message.find(item.input.filename().string()) != std::string_view::npos;
        spdlog::error("{}{}", names_file ? "" : item.input.string() + ": ", message);
    }

    lock.lock();
    ended_ += tally.totals();
    ended_.jobs = std::max(ended_.jobs, neighbours);
    running_.erase(&item);
    ended_bytes_ += result == Result::deferred ? 0 : weight_of(item);
    counts_.filtered += result == Result::filtered;
    counts_.skipped += result == Result::skipped;
    counts_.failed += result == Result::failed;
    return result;
}

Stream::Outcome FileBatch::run(const std::stop_token& stop) {
    const int jobs = std::min(model_.jobs.value_or(model_.cores), static_cast<int>(items_.size()));
    std::vector<Result> results(items_.size(), Result::stopped);
    std::atomic<std::size_t> next = 0;
    work_together(jobs, stop, [&](int, const std::stop_token& halt) {
        for (std::size_t i = 0; !halt.stop_requested() && (i = next++) < items_.size();)
            results[i] = process(items_[i], jobs, halt);
    });
    for (std::size_t i = 0; i < items_.size() && !stop.stop_requested(); ++i)
        if (results[i] == Result::deferred)
            process(items_[i], 1, stop);
    return stop.stop_requested() ? Stream::Outcome::stopped : Stream::Outcome::finished;
}

Totals FileBatch::totals() const {
    const std::scoped_lock lock(mutex_);
    Totals totals = ended_;
    double bytes = ended_bytes_;
    for (const auto& [item, tally] : running_) {
        const Totals own = tally.totals();
        totals += own;
        bytes += weight_of(*item) * own.share.value_or(0);
    }
    totals.share = bytes / std::max(1.0, all_bytes_);
    return totals;
}

FileBatch::Counts FileBatch::counts() const {
    const std::scoped_lock lock(mutex_);
    return counts_;
}

} // namespace pixelmill
