#include "av/input/input.hpp"
#include "av/input/subtitle_file.hpp"
#include "av/output/output.hpp"
#include "cli/commands.hpp"
#include "core/error.hpp"
#include "core/frame_pool.hpp"
#include "daemon/supervisor/this_process.hpp"
#include "daemon/workers/confinement.hpp"
#include "filter/chain_results.hpp"
#include "filter/check/trial.hpp"
#include "filter/parse/filter_file.hpp"
#include "filter/preset.hpp"
#include "filter/run/runner.hpp"
#include "jobs/job_side_inputs.hpp"
#include "jobs/preview_sheet.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <cstdio>
#include <cstring>
#include <iostream>
#include <span>

namespace pixelmill {
namespace {

struct CheckOptions {
    std::vector<std::string> words; ///< Filters, and then perhaps a picture.
    std::vector<std::string> filters;
    std::string picture;
    std::int64_t frame = 0;
    std::string save;
    std::string save_passes;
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

/// Runs a request on the frames up to the chosen one, so that filters with a memory see what they would in a
/// run.
class Sample {
public:
    Sample(const Engine& engine, const CheckOptions& options, Size test_size)
        : engine_(engine), options_(options), test_size_(test_size),
          info_(options.picture.empty() ? SourceInfo{.name = "check"} : open()->info()) {
        for_each_frame(options.frame + 1, [&](const Frame& frame) {
            info_.input_start = info_.input_start.value_or(frame.properties.time);
            chosen_ = frame;
        });
    }

    /// Describes the frames' times, for side inputs.
    [[nodiscard]] const SourceInfo& info() const { return info_; }
    [[nodiscard]] const Frame& chosen() const { return chosen_; }

    [[nodiscard]] Frame result(const PlanRequest& request) const {
        const auto plan = make_plan(engine_, request);
        const PlanFacts& facts = facts_of(*plan);
        if (facts.earlier_frames + facts.later_frames + facts.recursions == 0)
            return apply(engine_, request, {chosen_}).at(0);

        PlanRunner runner(engine_);
        runner.use(plan);
        std::optional<Frame> wanted;
        const auto collect = [&](FrameFuture pending) {
            for (const Frame& frame : pending.wait())
                if (!wanted || frame.properties.time <= chosen_.properties.time) // The rate may change.
                    wanted = frame;
        };
        for_each_frame(options_.frame + 1 + facts.later_frames, [&](const Frame& frame) {
            if (frame.format != request.input)
                throw Error("the format of {} changes near frame {}", options_.picture, options_.frame);
            for (FrameFuture& pending : runner.cut_before(frame))
                collect(std::move(pending));
            collect(runner.submit(frame));
        });
        for (FrameFuture& pending : runner.drain())
            collect(std::move(pending));
        return wanted.value();
    }

private:
    [[nodiscard]] std::unique_ptr<Source> open() const {
        return open_input({.location = std::filesystem::absolute(options_.picture).lexically_normal()});
    }

    /// Visits the first `count` frames, or as many as there are. Throws UsageError if they end before the
    /// chosen one.
    void for_each_frame(std::int64_t count, const std::function<void(const Frame&)>& visit) const {
        std::int64_t index = 0;
        if (options_.picture.empty()) {
            for (; index < count; ++index)
                visit(trial_frame(test_size_, index));
            return;
        }
        const auto input = open();
        if (const auto cause = input->broke_off(); cause && input->info().picture)
            throw Error("{}", *cause);
        for (std::optional<Source::Item> item; index < count && (item = input->read({}));) {
            if (auto* frame = std::get_if<Frame>(&*item)) {
                frame->properties.index = index++;
                place_in_source(frame->properties, input->info());
                visit(*frame);
            }
        }
        if (index <= options_.frame)
            throw UsageError("--frame {}: the last frame of {} is number {}", options_.frame,
                             options_.picture, index - 1);
    }

    const Engine& engine_;
    const CheckOptions& options_;
    Size test_size_;
    SourceInfo info_;
    Frame chosen_;
};

/// The least time that each pass takes, over several runs.
std::vector<DeviceTimings::Pass> time_passes(const Engine& engine, const std::shared_ptr<const Plan>& plan,
                                             const Frame& frame, bool once) {
    constexpr int most_runs = 20;
    constexpr auto long_enough = std::chrono::milliseconds(500);
    PlanRunner runner(engine);
    runner.use(plan);
    std::vector<DeviceTimings::Pass> fastest;
    Time spent{};
    for (int run = 0; run < (once ? 1 : most_runs) && spent < long_enough; ++run) {
        FrameFuture submitted = runner.submit(frame);
        std::vector<FrameFuture> pending = runner.drain();
        pending.push_back(std::move(submitted));
        DeviceClock clock;
        for (FrameFuture& each : pending) {
            each.wait();
            clock.add(each);
        }
        if (fastest.empty())
            fastest = clock.timings().passes;
        for (std::size_t i = 0; i < fastest.size(); ++i)
            fastest[i].time = std::min(fastest[i].time, clock.timings().passes[i].time);
        spent += clock.timings().kernels;
    }
    return fastest;
}

void print_step(const PlanFacts::Step& step, const DeviceTimings::Pass& pass) {
    print_line("{}{}{}", step.function, step.vectorisation.empty() ? "" : " is ", step.vectorisation);
    for (const PlanFacts::BoundArgument& argument : step.arguments)
        print_line("  {:<28} {}", argument.declaration, argument.meaning);
    const std::string launch =
        step.range.empty() ? ""
                           : fmt::format(", range {}, group {}", fmt::join(step.range, "x"),
                                         step.group.empty() ? "chosen by the driver"
                                                            : fmt::to_string(fmt::join(step.group, "x")));
    const bool fused = pass.name.find(" + ") != std::string::npos;
    print_line("  size {}x{}{}, {:.3g} ms{}", step.size.width, step.size.height, launch,
               1000 * to_seconds(pass.time), fused ? " for " + pass.name : "");
}

/// `marks` is what a probe for NaNs gives.
void print_nans(const PlanFacts::Step& step, const Frame& marks) {
    const Plane& plane = marks.planes[0];
    std::size_t count = 0;
    std::string first;
    for (int y = 0; y < marks.format.size.height; ++y)
        for (int x = 0; x < marks.format.size.width; ++x)
            if (plane.data[y * plane.stride + 4 * x + 3] < 128 && count++ == 0)
                first = fmt::format(", first at {},{}", x, y);
    print_line("  NaN in {} pixels{}", count, first);
    if (count > 0)
        spdlog::warn("{}: {} gives NaN in {} pixels{}. Look for 0 / 0, and for a root, power or logarithm of "
                     "a negative number.",
                     step.filter, step.function, count, first);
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

void save_picture(const Engine& engine, const Frame& picture, const std::string& path,
                  const CheckOptions& options) {
    const auto sink = open_output(
        {.location = path, .overwrite = options.overwrite, .standard_output = claim_standard_output()},
        open_input({.location = options.picture})->info());
    write_picture(engine, picture, *sink);
}

/// Prints what each step gets and how long it takes, and saves its result if that is wanted.
void describe_steps(const Engine& engine, const Sample& sample, PlanRequest request,
                    const CheckOptions& options, bool prints) {
    // A filter that does not act on the chosen frame is described as it is at the start of its span.
    for (Filter& filter : request.chain) {
        const Time time = sample.chosen().properties.since_first_frame();
        filter = filter.acting_at(filter.span().contains(time) ? time : filter.span().from);
    }
    const auto plan = make_plan(engine, request);
    const std::vector<DeviceTimings::Pass> passes = time_passes(engine, plan, sample.chosen(), prints);
    if (!options.save_passes.empty())
        std::filesystem::create_directories(options.save_passes);

    for (std::size_t number = 0; const PlanFacts::Step& step : facts_of(*plan).steps) {
        print_step(step, passes.at(step.pass));
        request.probe = {.step = number++, .shows_nans = true};
        try {
            if (step.makes_floats)
                print_nans(step, sample.result(request));
        } catch (const Error& error) { // For example, the device has no images of floats.
            print_line("  NaNs cannot be counted: {}", error.what());
        }
        request.probe->shows_nans = false;
        if (!options.save_passes.empty())
            save_picture(engine, sample.result(request),
                         fmt::format("{}/{}-{}.png", options.save_passes, number, step.function), options);
    }

    Time total{};
    for (const DeviceTimings::Pass& pass : passes)
        total += pass.time;
    print_line("{:.3g} ms for a {}x{} frame on {}", 1000 * to_seconds(total), request.input.size.width,
               request.input.size.height, engine.device_name());
}

/// Tells the picture from the filters among the words.
CheckOptions with_words_sorted(CheckOptions options) {
    if (options.words.size() + options.filters.size() > 1 && !options.words.empty() &&
        !names_a_filter(options.words.back()) && !is_preset(options.words.back())) {
        options.picture = options.words.back();
        options.words.pop_back();
    }
    options.filters.insert(options.filters.begin(), options.words.begin(), options.words.end());
    if (options.filters.empty())
        throw UsageError("check needs a FILTER: a .cl file, a shader or a built-in");
    if (options.picture.empty() && !(options.save.empty() && options.save_passes.empty()))
        throw UsageError("{} requires PICTURE", options.save.empty() ? "--save-passes" : "--save");
    return options;
}

/// Logs the warnings, and throws UsageError if the filter leaves pixels unwritten.
void report_findings(const Filter& filter, const Findings& findings) {
    for (const std::string& warning : findings.warnings)
        spdlog::warn("{}: {}", filter.name(), warning);
    if (findings.alpha == AlphaEffect::changes && !filter.makes_alpha() && !filter.setting("alpha"))
        spdlog::warn("{}: it changes alpha, which `run` leaves out of an opaque video unless the filter says "
                     "alpha=keep",
                     filter.name());
    if (!findings.unwritten.empty())
        throw UsageError("{}: {}", filter.name(), findings.unwritten);
}

int check_chain(const CheckOptions& options) {
    claim_standard_output();
    const Chain chain = parse_chain(options.filters);
    const Engine engine(options.device, load_picture, own_trial_command());
    std::vector<Findings> findings;
    for (const Filter& filter : chain)
        require_no_faults(
            engine, filter,
            findings.emplace_back(filter.file().built_in ? Findings() : try_filter(engine, filter)));

    // A kernel that prints does so for each frame, and perhaps for each pixel.
    const bool prints = std::ranges::any_of(
        chain, [](const Filter& filter) { return filter.file().outline.file_needs.prints; });
    const Sample sample(engine, options, prints ? Size{256, 144} : Size{1920, 1080});
    JobSideInputs side_inputs(engine, {.chain = chain}, sample.info());
    PlanRequest request = rgba_request(sample.chosen().format, chain);
    request.open_side_input = side_inputs.opener();
    describe_steps(engine, sample, request, options, prints);

    if (!results_of(chain).empty()) {
        const Frame frame = sample.result(request);
        print_line(
            "{}", ResultsLine{frame.properties.index, frame.properties.time, frame.side_data.results}.json());
    }
    if (!options.pixel.empty() || !options.save.empty()) {
        const Frame before = sample.result(rgba_request(request.input, {}));
        const Frame after = sample.result(request);
        if (!options.pixel.empty()) {
            print_pixel("before", before, options.pixel[0], options.pixel[1]);
            print_pixel("after ", after, options.pixel[0], options.pixel[1]);
        }
        if (!options.save.empty())
            save_picture(engine, side_by_side(before, after), options.save, options);
    }
    for (std::size_t i = 0; i < chain.size(); ++i)
        report_findings(chain[i], findings[i]);
    return 0;
}

} // namespace

Command add_check_command(CLI::App& app) {
    const auto options = std::make_shared<CheckOptions>();
    CLI::App* parser =
        app.add_subcommand("check", "Build a filter, try it, and explain what is wrong with it");
    parser->add_option("FILTER", options->words,
                       "Each a .cl file, a shader or a built-in, with key=value words; then a PICTURE or "
                       "video to try them on");
    parser->add_option("-f,--filter", options->filters, "A filter, as for run; repeat it for a chain")
        ->allow_extra_args(false)
        ->type_name("FILTER");
    parser->add_option("--frame", options->frame, "Show this frame of the video, counted from 0")
        ->check(CLI::Range(0, 1'000'000'000))
        ->option_text("N");
    parser->add_option("-o,--save", options->save, "Save before and after, side by side")->type_name("FILE");
    parser->add_option("--save-passes", options->save_passes, "Save each pass's result in this folder")
        ->type_name("FOLDER");
    parser->add_flag("--overwrite", options->overwrite, "Replace those files if they exist");
    parser->add_option("--pixel", options->pixel, "Print this pixel's values")
        ->delimiter(',')
        ->expected(2)
        ->allow_extra_args(false)
        ->check(CLI::Range(0, max_frame_side))
        ->option_text("X,Y");
    add_device_options(*parser, options->device);
    return {parser, [options] { return check_chain(with_words_sorted(*options)); }};
}

Command add_trial_command(CLI::App& app) {
    CLI::App* parser = app.add_subcommand("trial")->group("");
    const auto hidden = std::make_shared<std::vector<std::string>>();
    parser->add_option("--hide", *hidden);
    return {parser, [hidden] {
                if (!hidden->empty()) // The daemon has started it.
                    Confinement::hiding({hidden->begin(), hidden->end()}).apply();
                claim_standard_output();
                print_line("{}", answer_trial({std::istreambuf_iterator<char>(std::cin), {}}, load_picture));
                return 0;
            }};
}

} // namespace pixelmill
