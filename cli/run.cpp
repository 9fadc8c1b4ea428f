#include "av/location.hpp"
#include "av/output/destination.hpp"
#include "cli/commands.hpp"
#include "cli/progress.hpp"
#include "cli/run_options.hpp"
#include "cli/sole_reader.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/json.hpp"
#include "core/waiting.hpp"
#include "daemon/folders/job_process.hpp"
#include "daemon/supervisor/signals.hpp"
#include "daemon/supervisor/this_process.hpp"
#include "filter/chain_results.hpp"
#include "filter/comparison.hpp"
#include "filter/preset.hpp"
#include "jobs/batch.hpp"
#include "jobs/run_job.hpp"

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include <malloc.h>

namespace pixelmill {
namespace {

bool is_batch(const RunOptions& options) {
    std::error_code absent;
    const auto is_folder = [&](const std::string& output) {
        return url_scheme(output).empty() && output != "null" &&
               (output.ends_with('/') || std::filesystem::is_directory(output, absent));
    };
    return options.inputs.size() > 1 || std::filesystem::is_directory(options.inputs.front(), absent) ||
           is_folder(options.job.output.location) || is_folder(options.job.results.location);
}

void require_folder_name(const std::string& output) {
    std::error_code absent;
    const std::filesystem::path path = output;
    if (output != "null" && !is_directory(path, absent) &&
        (output.empty() || output == "-" || !url_scheme(output).empty() || exists(path, absent) ||
         can_write_extension(path.extension())))
        throw UsageError("several inputs need a folder as their output, not {}", shown_location(output));
}

void require_results_folder(const std::filesystem::path& results) {
    std::error_code absent;
    if (!is_directory(results, absent) &&
        (results == "-" || exists(results, absent) || results.has_extension()))
        throw UsageError("several inputs need a folder for their results, not {}; end its name in /",
                         results.string());
}

/// Without quotes, the values of a filter become further inputs.
void refuse_stray_values(const RunOptions& options) {
    std::error_code absent;
    for (const std::string& input : options.inputs)
        if (options.inputs.size() > 1 && !options.filters.empty() &&
            input.find('=') < input.find_first_of("/:") && !std::filesystem::exists(input, absent))
            throw UsageError(
                "there is no file '{0}'; put a filter in quotes with its values: -f \"NAME {0}\"", input);
}

/// The codecs of each file allocate as much as those of the previous file have freed. Returning that memory
/// to the system and getting it again takes 5% of the time of a batch of short clips.
void keep_freed_memory() {
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TOP_PAD, 64 << 20);
}

Job job_of(const RunOptions& options) {
    Job job = options.job;
    job.chain = parse_chain(options.filters);
    if (options.compare)
        job.chain.push_back(comparison_filter());
    job.output.standard_output = claim_standard_output();
    if (job.results.wanted()) {
        if (!url_scheme(job.results.location).empty())
            throw UsageError("--results takes a file or -, not {}", shown_location(job.results.location));
        if (results_of(job.chain).empty())
            throw UsageError("--results needs a filter that measures, such as stats, detect or a kernel with "
                             "a `//! result` line");
        if (job.output.location.empty() && options.listen.empty())
            job.output.location = "null";
        job.results.overwrite = job.output.overwrite;
        job.results.standard_output = job.output.standard_output;
    }
    job.device.timed = !options.report.empty();
    return job;
}

class RunCommand {
public:
    RunCommand(const RunOptions& options, std::stop_token stop)
        : options_(options), job_(job_of(options)), stop_(std::move(stop)),
          engine_(job_, own_trial_command()) {}

    Stream::Outcome filter_one() {
        if (!options_.extension.empty())
            throw UsageError("--ext is for an output folder; end its name in /");
        job_.input.location = options_.inputs.front();
        const JobFiles files(job_);
        std::shared_ptr<Source> source = open_job_input(job_, stop_);
        engine_.expect(source->info().first_format);
        if (!options_.listen.empty())
            job_.output = output_to_reader(options_.listen, job_.output, stop_);
        Progress progress;
        try {
            if (with_progress(progress, [&] {
                    return run_job(engine_.access(), job_, files, std::move(source), progress, stop_,
                                   &decoders_);
                }) == Stream::Outcome::stopped)
                return Stream::Outcome::stopped;
        } catch (const BrokenInput&) {
            summarise(progress.totals());
            throw;
        }
        summarise(progress.totals());
        return Stream::Outcome::finished;
    }

    Stream::Outcome filter_many() {
        require_folder_name(job_.output.location);
        if (job_.results.wanted())
            require_results_folder(job_.results.location);
        std::vector<BatchItem> items =
            list_batch(options_.inputs, job_.output.location, options_.extension, job_.results);
        if (items.empty())
            throw Error("there is no video or picture among the inputs");
        keep_freed_memory();
        FileBatch batch(engine_.access(), job_, std::move(items));
        if (with_progress(batch, [&] { return batch.run(stop_); }) == Stream::Outcome::stopped)
            return Stream::Outcome::stopped;

        const auto [filtered, skipped, failed] = batch.counts();
        spdlog::info("files: {} filtered, {} done before, {} failed", filtered, skipped, failed);
        summarise(batch.totals(),
                  {{"files", {{"filtered", filtered}, {"skipped", skipped}, {"failed", failed}}}});
        if (failed > 0 && batch.only_usage_errors())
            throw UsageError("the settings do not suit {} of the files", failed);
        if (failed > 0)
            throw Error("{} of {} files failed", failed, filtered + skipped + failed);
        return Stream::Outcome::finished;
    }

    [[nodiscard]] bool used_gpu() const {
        return !engine_.device_name().empty() && !engine_.access()().on_cpu();
    }

private:
    template <typename Counted, typename Work>
    static Stream::Outcome with_progress(const Counted& counted, const Work& work) {
        const std::jthread display = show_progress([&] { return counted.totals(); });
        return work();
    }

    void summarise(const Totals& totals, const nlohmann::json& extras = nlohmann::json::object()) const {
        const Time wall = Clock::now() - start_;
        if (const std::int64_t frames = totals.streams.frames_out; frames > 0)
            spdlog::info("{} frame{} in {:.2f} s, {:.0f} fps", frames, frames == 1 ? "" : "s",
                         to_seconds(wall), frames / to_seconds(wall));
        if (options_.report.empty())
            return;
        nlohmann::json report = make_report(totals, engine_.device_name(), wall);
        report.update(extras);
        write_file(options_.report, json_text(report, 2) + '\n');
    }

    const Clock::time_point start_ = Clock::now();
    const RunOptions& options_;
    Job job_;
    const std::stop_token stop_;
    JobEngine engine_;
    OpenDecoders decoders_;
};

/// Throws UsageError if `file` is an input, the output or `other`.
void require_separate(const RunOptions& options, std::string_view what, const std::string& file,
                      const std::string& other = {}) {
    std::error_code absent;
    const auto resolved = [&](const std::string& path) {
        return std::filesystem::weakly_canonical(std::filesystem::absolute(path, absent), absent);
    };
    std::vector<std::string> taken = options.inputs;
    taken.insert(taken.end(), {options.job.output.location, other});
    for (const std::string& path : taken)
        if (resolved(path) == resolved(file))
            throw UsageError("{} would replace {}", what, path);
}

int run_command(const RunOptions& options) {
    // NVIDIA's drivers open eight channels to the card by default, which makes a run 0.2 s longer and no
    // faster.
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", 0);
    if (options.job.output.location.empty() && options.listen.empty() && !options.job.results.wanted())
        throw UsageError("say where the result goes, with -o, --listen or --results");
    refuse_stray_values(options);
    if (!options.report.empty())
        require_separate(options, "the report", options.report, options.job.results.location);
    if (options.job.results.file() && !is_batch(options))
        require_separate(options, "the results", options.job.results.location);
    if (is_standard_output(options.job.results.location) && is_standard_output(options.job.output.location))
        throw UsageError("the results and the output cannot both go to standard output");
    const Signals signals(Signals::Role::command);
    try {
        RunCommand command(options, signals.stop());
        if ((is_batch(options) ? command.filter_many() : command.filter_one()) == Stream::Outcome::finished) {
            // A GPU's driver takes a quarter of a second to free what the end of the process frees anyway.
            if (command.used_gpu())
                std::_Exit(0);
            return 0;
        }
    } catch (const Error&) {
        if (!signals.stop().stop_requested())
            throw;
    }
    spdlog::warn("interrupted");
    return signals.exit_status();
}

} // namespace

Command add_run_command(CLI::App& app) {
    const auto options = std::make_shared<RunOptions>();
    CLI::App& parser = *app.add_subcommand("run", "Filter files or a stream");
    declare_run_options(parser, *options);
    return {&parser, [options] { return run_command(*options); }};
}

Command add_job_command(CLI::App& app) {
    return {app.add_subcommand("job")->group(""), []() -> int { answer_job(); }};
}

} // namespace pixelmill
