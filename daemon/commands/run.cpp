#include "daemon/commands/run.hpp"

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/standard_output.hpp"
#include "core/waiting.hpp"
#include "daemon/commands/device_options.hpp"
#include "daemon/commands/interruption.hpp"
#include "daemon/commands/progress.hpp"
#include "daemon/commands/report.hpp"
#include "daemon/net/sole_reader.hpp"
#include "media/input.hpp"
#include "media/output.hpp"
#include "media/time_text.hpp"
#include "stream/trial.hpp"

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include <future>

namespace pixelmill {
namespace {

struct RunOptions {
    InputOptions input;
    OutputOptions output;
    std::vector<std::string> filters;
    std::optional<double> fps;
    DeviceChoice device;
    std::string report;
    std::string listen;
};

/// What the output is told of the input, after --fps.
SourceInfo thinned(SourceInfo info, std::optional<double> fps) {
    constexpr int precision = 1000;
    if (fps && *fps < info.frame_rate.value())
        info.frame_rate = {static_cast<int>(std::lround(*fps * precision)), precision};
    return info;
}

Progress progress_of(const StreamStats& stats, const SourceInfo& source) {
    Progress progress{.frames = stats.frames_out, .position = stats.position};
    if (source.duration > Time::zero())
        progress.share = to_seconds(stats.position) / to_seconds(*source.duration);
    return progress;
}

Stream::Outcome filter_input(const RunOptions& options, const std::stop_token& stop) {
    const auto start = Clock::now();
    Chain chain;
    for (const std::string& text : options.filters)
        chain.push_back(Filter::parse(text));

    // The driver takes as long to start as the input to open.
    auto opening = std::async(std::launch::async,
                              [&] { return std::make_unique<Engine>(options.device, load_picture); });
    const std::shared_ptr<Source> source = open_input(options.input, stop);
    const auto output =
        options.listen.empty() ? options.output : output_to_reader(options.listen, options.output, stop);
    const std::shared_ptr<Sink> sink = open_output(output, thinned(source->info(), options.fps));
    const auto engine = opening.get();
    spdlog::info("filtering {} on {}", source->info().name, engine->device_name());
    require_sound(*engine, chain);

    Stream stream(*engine, source, chain, {sink}, {.name = source->info().name, .fps = options.fps});
    {
        const ProgressDisplay display([&] { return progress_of(stream.stats(), source->info()); });
        if (stream.run(stop) == Stream::Outcome::stopped)
            return Stream::Outcome::stopped;
    }

    const StreamStats stats = stream.stats();
    const double seconds = to_seconds(Clock::now() - start);
    spdlog::info("{} frame{} in {:.2f} s, {:.0f} fps", stats.frames_out, stats.frames_out == 1 ? "" : "s",
                 seconds, stats.frames_out / seconds);
    if (!options.report.empty())
        write_file(options.report, make_report(stats, engine->device_name(), Clock::now() - start)
                                           .dump(2, ' ', false, nlohmann::json::error_handler_t::replace) +
                                       '\n');
    if (const auto cause = source->broke_off())
        throw Error("{}", *cause);
    return Stream::Outcome::finished;
}

int run_job(const RunOptions& options) {
    claim_standard_output();
    const Interruption interruption;
    try {
        if (filter_input(options, interruption.token()) == Stream::Outcome::finished)
            return 0;
    } catch (const Error&) {
        if (!interruption.token().stop_requested())
            throw;
    }
    spdlog::warn("interrupted");
    return interruption.exit_status();
}

void add_pairs_option(CLI::App& parser, const std::string& name, std::map<std::string, std::string>& pairs,
                      const std::string& help) {
    const auto store = [name, &pairs](const std::vector<std::string>& words) {
        for (const std::string& word : words) {
            const std::size_t sign = word.find('=');
            if (sign == 0 || sign == std::string::npos)
                throw CLI::ValidationError(name, "'" + word + "' is not KEY=VALUE");
            pairs[word.substr(0, sign)] = word.substr(sign + 1);
        }
    };
    parser.add_option_function<std::vector<std::string>>(name, store, help)
        ->allow_extra_args(false)
        ->option_text("KEY=VALUE");
}

void add_time_option(CLI::App& parser, const std::string& name, std::optional<Time>& time,
                     const std::string& help) {
    const auto store = [name, &time](const std::string& text) {
        if (!(time = parse_time(text)))
            throw CLI::ValidationError(name, "'" + text + "' is not a time such as 12.5 or 1:02:03");
    };
    parser.add_option_function<std::string>(name, store, help)->option_text("TIME");
}

} // namespace

Command add_run_command(CLI::App& app) {
    const auto options = std::make_shared<RunOptions>();
    auto& [input, output, filters, fps, device, report, listen] = *options;
    CLI::App& parser = *app.add_subcommand("run", "Filter a file or a stream");

    parser.add_option("IN", input.location, "A file, a URL, a /dev/video* camera, - or test:")->required();
    CLI::App& destination = *parser.add_option_group("Destination")->require_option(1);
    destination.add_option("-o,--output", output.location, "A file, a URL, - or null")->option_text("OUT");
    destination.add_option("--listen", listen, "Serve every frame to one reader on this socket")
        ->option_text("ADDRESS");
    parser
        .add_option("-f,--filter", filters,
                    "A built-in or a .cl file, then key=value words; repeat it for a chain")
        ->allow_extra_args(false)
        ->option_text("FILTER");
    parser.add_option("--codec", output.codec, "An FFmpeg encoder")->option_text("NAME");
    add_pairs_option(parser, "-x,--encoder-option", output.encoder_options,
                     "An encoder option, such as crf=23");
    parser.add_option("--format", output.format, "An FFmpeg muxer, rgba for raw pixels, or frames")
        ->option_text("NAME");
    parser.add_flag("--overwrite", output.overwrite, "Replace an existing output");
    add_time_option(parser, "--start", input.start, "Begin this far into the input");
    add_time_option(parser, "--duration", input.duration, "Stop after this much video");
    parser.add_option("--input-format", input.format, "An FFmpeg demuxer, or frames")->option_text("NAME");
    add_pairs_option(parser, "--input-option", input.options, "A demuxer or protocol option");
    parser.add_option("--fps", fps, "Drop frames beyond this rate")
        ->check(CLI::Range(0.001, 1e6))
        ->option_text("N");
    add_device_options(parser, device);
    parser.add_option("--report", report, "Write the times of each stage and pass")->option_text("FILE.json");
    return {&parser, [options] { return run_job(*options); }};
}

} // namespace pixelmill
