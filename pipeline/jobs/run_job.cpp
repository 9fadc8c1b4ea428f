#include "jobs/run_job.hpp"

#include "av/input/frame_index.hpp"
#include "core/waiting.hpp"
#include "filter/box_wait.hpp"
#include "filter/chain_results.hpp"
#include "filter/check/trial.hpp"
#include "filter/plan/build_ahead.hpp"
#include "filter/retiming.hpp"
#include "jobs/job_side_inputs.hpp"
#include "jobs/lead_in.hpp"
#include "jobs/segmented_run.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <thread>

namespace pixelmill {
namespace {

/// Makes a stop request the end of a live input, so that the output is finished properly.
class EndedByStop final : public Source {
public:
    EndedByStop(std::shared_ptr<Source> source, const std::stop_token& stop)
        : source_(std::move(source)), on_stop_(stop, [this] { end_.request_stop(); }) {}

    [[nodiscard]] const SourceInfo& info() const override { return source_->info(); }
    [[nodiscard]] std::optional<std::string> broke_off() const override { return source_->broke_off(); }

    std::optional<Item> read(const std::stop_token& stop) override {
        const std::stop_callback on_cancel(stop, [this] { end_.request_stop(); });
        return source_->read(end_.get_token());
    }

private:
    std::shared_ptr<Source> source_;
    std::stop_source end_;
    std::stop_callback<std::function<void()>> on_stop_;
};

/// One that holds the times of `own` as well as even times at this rate, unless it would be too fine.
Rational time_base_for(Rational rate, Rational own) {
    constexpr std::int64_t most_ticks = 1'000'000;
    const std::int64_t ticks = std::lcm<std::int64_t, std::int64_t>(own.den, std::max(rate.num, 1));
    return {1, ticks <= most_ticks ? static_cast<int>(ticks) : 120'000};
}

void note_needless_fps(const Job& job, const SourceInfo& source) {
    const double rate = with_output_rate(source, job).frame_rate.value();
    constexpr double ntsc_slack = 1.002; // 30 is a usual way to say 29.97.
    if (job.fps && rate > 0 && *job.fps > rate * ntsc_slack)
        spdlog::warn("{}: --fps {:g} adds no frames, so the rate stays at {:.5g} a second", source.name,
                     *job.fps, rate);
}

Stream::Outcome run_in_one_pass(const EngineAccess& engine, const Job& job, const JobFiles& files,
                                std::shared_ptr<Source> input, Progress& progress,
                                const std::stop_token& stop) {
    const SourceInfo info = input->info();
    const std::shared_ptr<Source> source =
        info.live ? std::make_shared<EndedByStop>(std::move(input), stop) : std::move(input);
    std::vector<std::shared_ptr<Sink>> sinks;
    if (!job.wants_only_results())
        sinks.push_back(
            open_output(files.guarded(job.output, JobFiles::Access::once), with_output_rate(info, job)));
    if (job.results.wanted())
        sinks.push_back(open_results(job, files, JobFiles::Access::once, info));
    JobSideInputs side_inputs(engine(), job, info, stop);
    const std::int64_t first_index = frames_before(job, info, stop);
    Stream stream(engine(), source, job.chain, std::move(sinks),
                  {.name = info.name,
                   .fps = job.fps,
                   .open_side_input = side_inputs.opener(),
                   .first_index = first_index,
                   .lead_in = lead_in_of(job, info, first_index)});
    progress.begin({.duration = info.duration});
    const Stream::Outcome outcome = progress.run(stream, info.live ? std::stop_token() : stop);
    if (outcome == Stream::Outcome::stopped)
        return outcome;
    // A file was checked before it got its name. Output to a pipe cannot be taken back, but must still fail.
    if (job.output.parts_directory.empty())
        files.require_unchanged(JobFiles::Access::once);
    if (const auto cause = source->broke_off())
        throw BrokenInput("{}", *cause);
    return outcome;
}

Stream::Outcome run_in_segments_or_one_pass(const EngineAccess& engine, const Job& job, const JobFiles& files,
                                            std::shared_ptr<Source> source, PartsDirectory* parts_directory,
                                            Progress& progress, const std::stop_token& stop,
                                            OpenDecoders* left_open) {
    const SourceInfo info = source->info();
    note_needless_fps(job, info);
    try {
        if (auto segments = SegmentedRun::plan(engine, job, files, info, parts_directory, stop)) {
            source.reset();
            const Stream::Outcome outcome = segments->run(progress, stop);
            if (left_open)
                *left_open = segments->readers();
            return outcome;
        }
    } catch (const NotCuttable& reason) {
        spdlog::log(info.duration ? spdlog::level::info : spdlog::level::debug,
                    "{} is filtered in one pass: {}", info.name, reason.what());
    }
    if (job.shard) {
        spdlog::info("{} has no segments, so all is left to the run without --shard", info.name);
        return Stream::Outcome::finished;
    }
    return run_in_one_pass(engine, job, files, source ? std::move(source) : open_job_input(job, stop),
                           progress, stop);
}

} // namespace

std::unique_ptr<Source> open_job_input(const Job& job, const std::stop_token& stop) {
    InputOptions input = job.input;
    input.keep_profile = holds_icc_profile(job.output);
    return open_input(input, stop);
}

std::unique_ptr<ResultsFile> open_results(const Job& job, const JobFiles& files, JobFiles::Access access,
                                          const SourceInfo& source) {
    ResultsOptions options = job.results;
    options.before_commit = files.guarded({.before_commit = options.before_commit}, access).before_commit;
    // The parts directory of an output may be on another file system.
    return std::make_unique<ResultsFile>(std::move(options), results_of(job.chain), source,
                                         job.wants_only_results() ? job.output.parts_directory : "");
}

SourceInfo with_output_rate(SourceInfo info, const Job& job) {
    // Video that starts as progressive may turn interlaced.
    if (const Rational factor = rate_factor_of(job.chain, FieldOrder::top_first); factor != Rational{1, 1})
        info.time_base = time_base_for(product_of(info.frame_rate, factor), info.time_base);
    const FieldOrder order = info.first_format ? info.first_format->field_order : FieldOrder::top_first;
    if (const Rational factor = rate_factor_of(job.chain, order); factor != Rational{1, 1})
        info.frame_rate = product_of(info.frame_rate, factor);

    const std::optional<double> fps = job.fps;
    constexpr int precision = 1000;
    if (fps && *fps < info.frame_rate.value()) {
        const auto steps = static_cast<int>(std::lround(*fps * precision));
        const int common = std::gcd(steps, precision);
        info.frame_rate = {steps / common, precision / common};
    }
    return info;
}

Stream::Outcome run_job(const EngineAccess& engine, Job job, const JobFiles& files,
                        std::shared_ptr<Source> source, Progress& progress, const std::stop_token& stop,
                        OpenDecoders* left_open) {
    if (box_wait_of(job.chain))
        throw UsageError("mask: only a stream of the daemon can be posted boxes; give boxes= a file");
    job.output.masked = has_mask(job.chain);
    if (job.shard && job.results.wanted() && !job.results.file())
        throw UsageError("--shard needs a file for the results");
    const auto file = job.wants_only_results() ? job.results.file() : output_file(job.output);
    if (!file) {
        if (job.shard && job.output.location != "null")
            throw UsageError("--shard needs an output that is one file, or a folder for a batch");
        return run_in_segments_or_one_pass(engine, job, files, std::move(source), nullptr, progress, stop,
                                           left_open);
    }
    if (job.shard && !job.output.overwrite && is_regular_file(*file)) {
        spdlog::info("{} exists, so there is nothing for this shard to do", file->string());
        return Stream::Outcome::finished;
    }

    PartsDirectory parts_directory(*file);
    job.output.parts_directory = parts_directory.path();
    const Stream::Outcome outcome = run_in_segments_or_one_pass(engine, job, files, std::move(source),
                                                                &parts_directory, progress, stop, left_open);
    if (outcome == Stream::Outcome::finished && !job.shard)
        parts_directory.mark_output_complete();
    return outcome;
}

JobEngine::JobEngine(const Job& job, const std::vector<std::string>& trial_command) {
    auto opening = std::async(std::launch::async, [device = job.device, trial_command] {
        return std::make_unique<Engine>(device, load_picture, trial_command);
    });
    engine_ =
        std::async(std::launch::deferred, [this, opening = std::move(opening), chain = job.chain]() mutable {
            std::unique_ptr<Engine> engine = opening.get();
            spdlog::info("filtering on {}", device_name_ = engine->device_name());
            const std::jthread builder([this, &device = *engine](const std::stop_token& validated) {
                // Findings that are cached come at once, and then the programs are most likely cached too.
                if (expected_ && sleep_for(std::chrono::milliseconds(50), validated))
                    build_input_conversion(device, *expected_);
            });
            validate_kernels(*engine, chain);
            return engine;
        });
}

EngineAccess JobEngine::access() const {
    return [this]() -> Engine& { return *engine_.get(); };
}

} // namespace pixelmill
