#include "daemon/commands/run.hpp"

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/json.hpp"
#include "core/standard_output.hpp"
#include "core/waiting.hpp"
#include "daemon/commands/interruption.hpp"
#include "daemon/commands/progress.hpp"
#include "daemon/commands/report.hpp"
#include "daemon/commands/run_options.hpp"
#include "daemon/net/sole_reader.hpp"
#include "media/location.hpp"
#include "media/protocol_options.hpp"
#include "stream/files/batch.hpp"
#include "stream/trial.hpp"

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include <future>
#include <malloc.h>

namespace pixelmill {
namespace {

bool is_batch(const RunOptions& options) {
    const std::string& output = options.task.output.location;
    std::error_code absent;
    return options.inputs.size() > 1 || std::filesystem::is_directory(options.inputs.front(), absent) ||
           (url_scheme(output).empty() && output != "null" &&
            (output.ends_with('/') || std::filesystem::is_directory(output, absent)));
}

void require_folder_name(const std::string& output) {
    std::error_code absent;
    const std::filesystem::path path = output;
    if (output != "null" && !is_directory(path, absent) &&
        (output.empty() || output == "-" || !url_scheme(output).empty() || exists(path, absent) ||
         can_write_extension(path.extension())))
        throw UsageError("several inputs need a folder as their output, not {}", shown_location(output));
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

/// Each file's codecs allocate what the last one's have freed. Getting it from the system again takes 5% of a
/// batch of short clips.
void keep_freed_memory() {
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TOP_PAD, 64 << 20);
}

Progress progress_of(const Totals& totals) {
    return {.frames = totals.streams.frames_out, .position = totals.streams.position, .share = totals.share};
}

class RunCommand {
public:
    RunCommand(const RunOptions& options, std::stop_token stop)
        : options_(options), task_(options.task), stop_(std::move(stop)) {
        if (!url_scheme(task_.output.location).empty())
            task_.output.tls_options = take_tls_options(task_.output.encoder_options);
        for (const std::string& text : options.filters)
            task_.chain.push_back(Filter::parse(text));
        // The driver takes as long to start as the input to open.
        DeviceChoice device = options.device;
        device.timed = !options.report.empty();
        opening_ = std::async(std::launch::async,
                              [device] { return std::make_unique<Engine>(device, load_picture); });
        engine_ = std::async(std::launch::deferred, [this] { return ready_engine(); });
    }

    Stream::Outcome filter_one() {
        if (!options_.extension.empty())
            throw UsageError("--ext is for an output folder; end its name in /");
        task_.input.location = options_.inputs.front();
        std::shared_ptr<Source> source = open_input(task_.input, stop_);
        if (!options_.listen.empty())
            task_.output = output_to_reader(options_.listen, task_.output, stop_);
        Tally tally;
        try {
            if (with_progress(tally, [&] {
                    return run_task(engine(), task_, std::move(source), tally, stop_);
                }) == Stream::Outcome::stopped)
                return Stream::Outcome::stopped;
        } catch (const BrokenInput&) {
            sum_up(tally.totals());
            throw;
        }
        sum_up(tally.totals());
        return Stream::Outcome::finished;
    }

    Stream::Outcome filter_many() {
        require_folder_name(task_.output.location);
        std::vector<BatchItem> items = list_batch(options_.inputs, task_.output.location, options_.extension);
        if (items.empty())
            throw Error("there is no video or picture among the inputs");
        keep_freed_memory();
        FileBatch batch(engine(), task_, std::move(items));
        if (with_progress(batch, [&] { return batch.run(stop_); }) == Stream::Outcome::stopped)
            return Stream::Outcome::stopped;

        const auto [filtered, skipped, failed] = batch.counts();
        spdlog::info("files: {} filtered, {} done before, {} failed", filtered, skipped, failed);
        sum_up(batch.totals(),
               {{"files", {{"filtered", filtered}, {"skipped", skipped}, {"failed", failed}}}});
        if (failed > 0 && batch.all_failures_are_of_usage())
            throw UsageError("the settings do not suit {} of the files", failed);
        if (failed > 0)
            throw Error("{} of {} files failed", failed, filtered + skipped + failed);
        return Stream::Outcome::finished;
    }

    [[nodiscard]] bool used_gpu() const { return !device_name_.empty() && !engine_.get()->on_cpu(); }

private:
    std::unique_ptr<Engine> ready_engine() {
        std::unique_ptr<Engine> engine = opening_.get();
        spdlog::info("filtering on {}", device_name_ = engine->device_name());
        require_sound(*engine, task_.chain);
        return engine;
    }

    [[nodiscard]] EngineAccess engine() const {
        return [this]() -> Engine& { return *engine_.get(); };
    }

    template <typename Counted, typename Work>
    static Stream::Outcome with_progress(const Counted& counted, const Work& work) {
        const ProgressDisplay display([&] { return progress_of(counted.totals()); });
        return work();
    }

    void sum_up(const Totals& totals, const nlohmann::json& extras = nlohmann::json::object()) const {
        const Time wall = Clock::now() - start_;
        if (const std::int64_t frames = totals.streams.frames_out; frames > 0)
            spdlog::info("{} frame{} in {:.2f} s, {:.0f} fps", frames, frames == 1 ? "" : "s",
                         to_seconds(wall), frames / to_seconds(wall));
        if (options_.report.empty())
            return;
        nlohmann::json report = make_report(totals, device_name_, wall);
        report.update(extras);
        write_file(options_.report, json_text(report, 2) + '\n');
    }

    const Clock::time_point start_ = Clock::now();
    const RunOptions& options_;
    Task task_;
    const std::stop_token stop_;
    std::future<std::unique_ptr<Engine>> opening_;
    std::shared_future<std::unique_ptr<Engine>> engine_;
    std::string device_name_;
};

void require_report_place(const RunOptions& options) {
    std::error_code absent;
    std::vector<std::string> others = options.inputs;
    others.push_back(options.task.output.location);
    for (const std::string& other : others)
        if (std::filesystem::weakly_canonical(std::filesystem::absolute(other, absent), absent) ==
            std::filesystem::weakly_canonical(std::filesystem::absolute(options.report), absent))
            throw UsageError("the report would replace {}", other);
}

int run_job(const RunOptions& options) {
    refuse_stray_values(options);
    if (!options.report.empty())
        require_report_place(options);
    claim_standard_output();
    const Interruption interruption;
    try {
        RunCommand command(options, interruption.token());
        if ((is_batch(options) ? command.filter_many() : command.filter_one()) == Stream::Outcome::finished) {
            // A GPU's driver takes a quarter of a second to free what the end of the process frees anyway.
            if (command.used_gpu())
                std::_Exit(0);
            return 0;
        }
    } catch (const Error&) {
        if (!interruption.token().stop_requested())
            throw;
    }
    spdlog::warn("interrupted");
    return interruption.exit_status();
}

} // namespace

Command add_run_command(CLI::App& app) {
    const auto options = std::make_shared<RunOptions>();
    CLI::App& parser = *app.add_subcommand("run", "Filter files or a stream");
    declare_run_options(parser, *options);
    return {&parser, [options] { return run_job(*options); }};
}

} // namespace pixelmill
