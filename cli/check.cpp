#include "av/input/input.hpp"
#include "av/input/subtitle_file.hpp"
#include "av/output/output.hpp"
#include "cli/commands.hpp"
#include "core/error.hpp"
#include "core/frame_pool.hpp"
#include "daemon/supervisor/this_process.hpp"
#include "filter/check/trial.hpp"
#include "filter/parse/filter_file.hpp"
#include "filter/run/runner.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <cstdio>
#include <cstring>
#include <iostream>
#include <span>

namespace pixelmill {
namespace {

struct CheckOptions {
    std::string filter;
    std::string picture;
    std::string save;
    bool overwrite = false;
    std::vector<int> pixel;
    DeviceChoice device;
};

/// Prints on the real standard output, whatever a kernel's printf does.
template <typename... Args>
void print_line(fmt::format_string<Args...> text, Args&&... args) {
    dprintf(claim_standard_output(), "%s\n", fmt::format(text, std::forward<Args>(args)...).c_str());
}

PlanRequest rgba_request(const VideoFormat& input, Chain chain) {
    const auto as_rgba = [](VideoFormat offered) {
        offered.field_order = FieldOrder::progressive;
        return offered.stored_as(pixels::rgba8);
    };
    return {.input = input,
            .chain = std::move(chain),
            .outputs = {as_rgba},
            .stream_name = "check",
            .load_subtitles = load_subtitles};
}

void print_arguments(const PlanFacts& facts) {
    std::string function;
    for (const PlanFacts::BoundArgument& argument : facts.arguments) {
        if (std::exchange(function, argument.function) != argument.function) {
            const auto note = facts.vectorisation.find(function);
            print_line("{}{}", function, note == facts.vectorisation.end() ? "" : " is " + note->second);
        }
        print_line("  {:<28} {}", argument.declaration, argument.meaning);
    }
}

/// Prints how long the filter takes, and returns its result.
Frame time_filter(const Engine& engine, const Filter& filter, const Frame& before, bool once) {
    constexpr int most_frames = 20;
    constexpr auto long_enough = std::chrono::milliseconds(500);
    const auto plan = make_plan(engine, rgba_request(before.format, {filter}));
    print_arguments(facts_of(*plan));

    Runner runner(engine);
    runner.use(plan);
    std::vector<Frame> results;
    DeviceClock clock;
    Time fastest = Time::max();
    for (int frame = 0; frame < (once ? 1 : most_frames) && clock.timings().kernels < long_enough; ++frame) {
        const Time earlier = clock.timings().kernels;
        PendingFrame job = runner.submit(before);
        std::ranges::move(job.wait(), std::back_inserter(results));
        results.resize(std::min<std::size_t>(results.size(), 1));
        clock.add(job);
        fastest = std::min(fastest, clock.timings().kernels - earlier);
    }
    for (PendingFrame& job : runner.drain())
        std::ranges::move(job.wait(), std::back_inserter(results));
    print_line("{:.3g} ms for a {}x{} frame on {}", 1000 * to_seconds(fastest), before.format.size.width,
               before.format.size.height, engine.device_name());
    return results.at(0);
}

void print_pixel(std::string_view label, const Frame& frame, int x, int y) {
    const auto [width, height] = frame.format.size;
    if (x >= width || y >= height)
        return print_line("{} {},{}: outside the {}x{} picture", label, x, y, width, height);
    const Plane& plane = frame.planes[0];
    print_line("{} {},{}: RGBA {}", label, x, y,
               fmt::join(std::span(plane.data + y * plane.stride + 4 * x, 4), " "));
}

Frame side_by_side(const Frame& left, const Frame& right) {
    VideoFormat format = left.format;
    format.size = {left.format.size.width + right.format.size.width,
                   std::max(left.format.size.height, right.format.size.height)};
    Frame both = FramePool().make(format);
    std::memset(both.planes[0].data, 0, packed_bytes(format));
    copy_pixels(left, both);
    Frame right_half = both;
    right_half.planes[0].data += 4 * left.format.size.width;
    copy_pixels(right, right_half);
    return both;
}

void save_picture(const Engine& engine, const Frame& picture, const CheckOptions& options,
                  const SourceInfo& source) {
    const auto sink = open_output({.location = options.save,
                                   .overwrite = options.overwrite,
                                   .standard_output = claim_standard_output()},
                                  source);
    const auto accept = [&](const VideoFormat& offered) { return sink->accept(offered); };
    sink->write(apply(engine, {.input = picture.format, .outputs = {accept}}, {picture}).at(0));
    sink->finish();
}

int check_filter(const CheckOptions& options) {
    claim_standard_output();
    const Filter filter = Filter::parse(options.filter);
    const Engine engine(options.device, load_picture, own_trial_command());
    const Findings findings = filter.file().built_in ? Findings() : try_filter(engine, filter);
    require_no_faults(engine, filter, findings);

    // A kernel that prints does so for each frame, and perhaps for each pixel.
    const bool prints = filter.file().outline.bodies.at("").mentions.contains("printf");
    const Frame input = !options.picture.empty() ? load_picture(options.picture)
                                                 : trial_frame(prints ? Size{256, 144} : Size{1920, 1080}, 0);
    const Frame before = apply(engine, rgba_request(input.format, {}), {input}).at(0);
    const Frame after = time_filter(engine, filter, input, prints);
    if (!options.pixel.empty()) {
        print_pixel("before", before, options.pixel[0], options.pixel[1]);
        print_pixel("after ", after, options.pixel[0], options.pixel[1]);
    }
    if (!options.save.empty())
        save_picture(engine, side_by_side(before, after), options,
                     open_input({.location = options.picture})->info());

    for (const std::string& warning : findings.warnings)
        spdlog::warn("{}: {}", filter.name(), warning);
    if (!findings.unwritten.empty())
        throw UsageError("{}: {}", filter.name(), findings.unwritten);
    return 0;
}

} // namespace

Command add_check_command(CLI::App& app) {
    const auto options = std::make_shared<CheckOptions>();
    CLI::App* parser =
        app.add_subcommand("check", "Build a filter, try it, and explain what is wrong with it");
    parser->add_option("FILTER", options->filter, "A .cl file or a built-in, with key=value words")
        ->required();
    CLI::Option* picture =
        parser->add_option("PICTURE", options->picture, "A picture, or a video's first frame, to try it on");
    parser->add_option("-o,--save", options->save, "Save before and after, side by side")
        ->type_name("FILE")
        ->needs(picture);
    parser->add_flag("--overwrite", options->overwrite, "Replace that file if it exists");
    parser->add_option("--pixel", options->pixel, "Print this pixel's values")
        ->delimiter(',')
        ->expected(2)
        ->check(CLI::Range(0, max_frame_side))
        ->option_text("X,Y");
    add_device_options(*parser, options->device);
    return {parser, [options] { return check_filter(*options); }};
}

Command add_trial_command(CLI::App& app) {
    CLI::App* parser = app.add_subcommand("trial")->group("");
    return {parser, [] {
                claim_standard_output();
                print_line("{}", answer_trial({std::istreambuf_iterator<char>(std::cin), {}}, load_picture));
                return 0;
            }};
}

} // namespace pixelmill
