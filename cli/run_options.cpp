#include "cli/run_options.hpp"

#include "cli/commands.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "core/time_text.hpp"
#include "jobs/job_options.hpp"

#include <charconv>

namespace pixelmill {
namespace {

/// `flags` ends with the option's name for `set_job_option`.
void add_job_option(CLI::App& parser, Job& job, const std::string& flags, const std::string& value,
                    const std::string& help) {
    const auto store = [name = flags.substr(flags.find("--") + 2), &job](const std::string& text) {
        try {
            set_job_option(job, name, text);
        } catch (const UsageError& error) {
            throw CLI::ValidationError("--" + name, error.what());
        }
    };
    parser.add_option_function<std::string>(flags, store, help)->option_text(value);
}

Shard parse_shard(const std::string& text) {
    const auto read = [](std::string_view digits, std::size_t& number) {
        const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
        return error == std::errc{} && end == digits.end();
    };
    Shard shard;
    const auto parts = split(text, '/');
    if (parts.size() != 2 || !read(parts[0], shard.number) || !read(parts[1], shard.count) ||
        shard.number >= shard.count)
        throw CLI::ValidationError("--shard", "'" + text + "' is not K/N with K from 0 to N-1, such as 0/4");
    return shard;
}

void add_work_options(CLI::App& parser, Job& job) {
    add_job_option(parser, job, "-j,--jobs", "N",
                   "Segments or files at once; by default what the cores and memory allow");
    parser
        .add_option_function<std::string>(
            "--shard", [&job](const std::string& text) { job.shard = parse_shard(text); },
            "Do only this share of the segments or files; K counts from 0")
        ->option_text("K/N");
    add_enum_option(parser, "--decoder", job.input.decoding, decoding_names, "Where video is decoded");
}

} // namespace

Time time_in_option(const std::string& name, const std::string& text) {
    if (const auto time = parse_time(text))
        return *time;
    throw CLI::ValidationError(name, "'" + text + "' is not a time such as 12.5 or 1:02:03");
}

void add_filter_option(CLI::App& parser, std::vector<std::string>& filters) {
    parser
        .add_option("-f,--filter", filters,
                    "A built-in or a file, then key=value words; or @FILE.chain. Repeat it for a chain")
        ->allow_extra_args(false)
        ->option_text("FILTER");
}

void declare_run_options(CLI::App& parser, RunOptions& options) {
    InputOptions& input = options.job.input;
    OutputOptions& output = options.job.output;
    parser
        .add_option("IN", options.inputs,
                    "A file, a URL, a /dev/video* camera, - or test:; or files and folders")
        ->required();
    CLI::Option* to_output =
        parser.add_option("-o,--output", output.location, "A file, a folder, a URL, - or null")
            ->option_text("OUT");
    parser.add_option("--listen", options.listen, "Serve every frame to one reader on this socket")
        ->option_text("ADDRESS")
        ->excludes(to_output);
    parser
        .add_option("--results", options.job.results.location,
                    "Write what the filters measure to a file, a folder or -")
        ->option_text("FILE");
    add_enum_option(parser, "--results-format", options.job.results.format, ResultsOptions::format_names,
                    "By default CSV for a .csv file, and else JSON lines");
    add_filter_option(parser, options.filters);
    parser.add_flag("--compare", options.compare, "Put the original on the left of the result");
    parser.add_option("--codec", output.codec, "An FFmpeg encoder")->option_text("NAME");
    add_pairs_option(parser, "-x,--encoder-option", output.encoder_options,
                     "An encoder option, such as crf=23");
    parser.add_option("--format", output.format, "An FFmpeg muxer, rgba for raw pixels, or frames")
        ->option_text("NAME");
    parser
        .add_option_function<std::string>(
            "--ext",
            [&options](const std::string& name) {
                options.extension = name.starts_with('.') ? name : '.' + name;
            },
            "For an output folder: the container, such as mkv")
        ->option_text("EXT");
    parser.add_flag_callback(
        "--no-audio", [&output] { output.audio = false; }, "Leave out the audio");
    parser.add_flag("--overwrite", output.overwrite, "Replace an existing output");
    add_job_option(parser, options.job, "--start", "TIME", "Begin this far into the input");
    add_job_option(parser, options.job, "--duration", "TIME", "Stop after this much video");
    parser.add_option("--input-format", input.format, "An FFmpeg demuxer, or frames")->option_text("NAME");
    add_pairs_option(parser, "--input-option", input.options, "A demuxer or protocol option");
    add_job_option(parser, options.job, "--fps", "N", "Drop frames beyond this rate");
    add_work_options(parser, options.job);
    add_device_options(parser, options.job.device);
    parser.add_option("--report", options.report, "Write the times of each stage and pass")
        ->option_text("FILE.json");
}

} // namespace pixelmill
