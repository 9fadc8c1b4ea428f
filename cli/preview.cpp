#include "cli/commands.hpp"
#include "cli/run_options.hpp"
#include "core/error.hpp"
#include "daemon/supervisor/signals.hpp"
#include "daemon/supervisor/this_process.hpp"
#include "filter/preset.hpp"
#include "jobs/preview_sheet.hpp"

namespace pixelmill {
namespace {

struct PreviewCommandOptions {
    Job job; ///< Without its chain.
    std::vector<std::string> filters;
    SheetOptions sheet;
};

int preview(const PreviewCommandOptions& options) {
    Job job = options.job;
    if (!is_picture_extension(std::filesystem::path(job.output.location).extension()))
        throw UsageError("the sheet is one picture, so give -o a name such as sheet.png");
    job.chain = parse_chain(options.filters);
    const Signals signals(Signals::Role::command);
    const JobEngine engine(job, own_trial_command());
    try {
        write_preview_sheet(engine.access(), job, options.sheet, signals.stop());
    } catch (const Error&) {
        if (!signals.stop().stop_requested())
            throw;
    }
    return signals.stop().stop_requested() ? signals.exit_status() : 0;
}

} // namespace

Command add_preview_command(CLI::App& app) {
    const auto options = std::make_shared<PreviewCommandOptions>();
    Job& job = options->job;
    job.device.timed = false;
    job.output.literal = true;
    SheetOptions& sheet = options->sheet;
    CLI::App& parser =
        *app.add_subcommand("preview", "Show before and after at a few times across a file, in one picture");
    parser.add_option("IN", job.input.location, "A video or a picture, as for run")->required();
    parser.add_option("-o,--output", job.output.location, "The picture to write, such as sheet.png")
        ->required()
        ->type_name("FILE");
    add_filter_option(parser, options->filters);
    parser.add_flag("--overwrite", job.output.overwrite, "Replace an existing output");
    CLI::Option* count = parser.add_option("--count", sheet.count, "How many times to show; by default 4")
                             ->check(CLI::Range(1, 32))
                             ->option_text("N");
    const auto store_times = [&sheet](const std::vector<std::string>& words) {
        for (const std::string& word : words)
            sheet.times.push_back(time_in_option("--at", word));
    };
    parser.add_option_function<std::vector<std::string>>("--at", store_times, "Show exactly these times")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->option_text("TIME,...")
        ->excludes(count);
    parser.add_option("--width", sheet.width, "The most pixels across the sheet; by default 1280")
        ->check(CLI::Range(2, max_frame_side))
        ->option_text("N");
    add_device_options(parser, job.device);
    return {&parser, [options] { return preview(*options); }};
}

} // namespace pixelmill
