#include "filter/check/inspection.hpp"

#include "compute/device.hpp"
#include "core/frame_pool.hpp"
#include "filter/builtin/filter_setup.hpp"
#include "filter/check/shader_inspection.hpp"
#include "filter/plan/kernel_program.hpp"
#include "filter/run/runner.hpp"

#include <algorithm>

#include <random>

namespace pixelmill {
namespace {

PlanRequest trial_request(const Filter& filter, Size size, float clear_level) {
    return {.input = {.size = size, .pixels = pixels::rgba8},
            .chain = {filter},
            .outputs = {[](const VideoFormat& offered) { return offered.stored_as(pixels::rgba8); }},
            .clear_level = clear_level};
}

struct TrialResult {
    Size size;
    std::vector<std::uint32_t> pixels; ///< Of the frames, one after the other.
    std::string results;               ///< Their lines.
    bool wrote_outside = false;
};

constexpr std::uint32_t opaque_black = 0xff000000;
/// Kernels often treat the pixels near an edge differently, in ways that say nothing of their purpose.
constexpr int edge_width = 8;

std::span<std::uint32_t> pixels_of(const Frame& frame) {
    return {reinterpret_cast<std::uint32_t*>(frame.planes[0].data), frame.format.size.area()};
}

/// Has colours from all over the RGB cube, so that a keyer finds its colour, whichever that is.
Frame colour_cube_frame(Size size) {
    constexpr std::uint32_t levels = 31;
    Frame frame = trial_frame(size, 0);
    std::uint32_t colour = 0;
    for (int y = edge_width; y < size.height - edge_width; ++y) {
        for (int x = edge_width; x < size.width - edge_width; ++x, ++colour) {
            const auto level = [&](std::uint32_t step) {
                return colour / step % levels * 255 / (levels - 1);
            };
            pixels_of(frame)[y * size.width + x] =
                opaque_black | level(1) | level(levels) << 8 | level(levels * levels) << 16;
        }
    }
    return frame;
}

TrialResult run_guarded(const Engine& engine, const Filter& filter, const std::vector<Frame>& frames,
                        float clear_level, std::uint8_t fill) {
    const Guards& guards = engine.device().guard_buffers(fill);
    TrialResult result;
    for (const Frame& frame :
         apply(engine, trial_request(filter, frames[0].format.size, clear_level), frames)) {
        result.size = frame.format.size;
        std::ranges::copy(pixels_of(frame), std::back_inserter(result.pixels));
        result.results += ResultsLine{.results = frame.side_data.results}.json();
    }
    result.wrote_outside = explaining_opencl("reading the guard areas", [&] { return guards.overwritten(); });
    engine.device().stop_guarding();
    return result;
}

/// "N% of the pixels, first at X,Y", or nothing if the two are equal.
std::string difference(const TrialResult& one, const TrialResult& other) {
    const std::size_t first = std::ranges::mismatch(one.pixels, other.pixels).in1 - one.pixels.begin();
    if (first == one.pixels.size())
        return "";
    double count = 0;
    for (std::size_t i = first; i < one.pixels.size(); ++i)
        count += one.pixels[i] != other.pixels[i] ? 1 : 0;
    return fmt::format("{:.2g}% of the pixels of a {}x{} frame, first at {},{}",
                       std::min(99.0, 100 * count / one.pixels.size()), one.size.width, one.size.height,
                       first % one.size.width, first % one.size.area() / one.size.width);
}

constexpr std::string_view buffer_advice = "Keep each index into a result or state below the length that its "
                                           "`//!` line gives: for white, 256 * luma "
                                           "is 256. ";

constexpr std::string_view bounds_advice =
    "A buffer holds width * height pixels, row after row: a uchar4 or float4 pointer counts pixels, and a "
    "uchar pointer four bytes for each. Keep x below the width and y below the height, also where the range "
    "is rounded up to whole work-groups. Without editing the file, add to the filter:\n"
    "  margin=4             if it reads up to 4 rows beyond the first or last, to get zeros there\n"
    "  range=height,width   if its dimension 0 counts rows\n"
    "  group=16,16          if it needs a picture of whole tiles of that size\n"
    "  size=512,512         if it is written for that size; put \"scale width=512 height=512\" before it";

/// The share of a frame that lies before and at the last pixel whose number satisfies `matches`.
double share_up_to_last(Size size, const std::function<bool(std::size_t)>& matches) {
    std::size_t end = size.area();
    while (end > 0 && !matches(end - 1))
        --end;
    return static_cast<double>(end) / static_cast<double>(size.area());
}

/// Advice for a kernel on bytes that reaches only this share of its buffer, or nothing if the share suggests
/// no cause.
std::string advice_on_channels(double share, double tolerance) {
    constexpr std::string_view cause = "of its buffer, which has four bytes for each pixel";
    if (share > 0 && std::abs(share - 0.25) < tolerance)
        return fmt::format("the kernel writes only the first quarter {}. If it expects one byte for each, "
                           "add channels=grey to the filter. "
                           "If it should run once for each byte, add range=width*4,height or "
                           "range=width*height*4. If it is right as it is, add channels=rgba.",
                           cause);
    if (std::abs(share - 0.75) < std::min(tolerance, 0.05))
        return fmt::format("the kernel writes only the first three quarters {}. If it expects three bytes "
                           "for each, add channels=rgb to the filter. "
                           "If it is right as it is, add channels=rgba.",
                           cause);
    return "";
}

AlphaEffect alpha_effect_of(const TrialResult& result, bool leaves_unwritten) {
    constexpr std::uint32_t nearly = 25; // Levels from either end.
    const auto [width, height] = result.size;
    bool changed = false;
    bool transparent = false;
    bool opaque = false;
    bool same_as_colour = true;
    for (std::size_t i = 0; i < result.pixels.size(); ++i) {
        const std::uint32_t pixel = result.pixels[i];
        if (leaves_unwritten && pixel == opaque_black)
            continue;
        const std::uint32_t alpha = pixel >> 24;
        const int x = static_cast<int>(i % width);
        const int y = static_cast<int>(i / width % height);
        const bool inside = std::min({x, y, width - 1 - x, height - 1 - y}) >= edge_width;
        changed |= alpha < 254;
        transparent |= alpha <= nearly;
        opaque |= inside && alpha >= 255 - nearly;
        same_as_colour &= !inside || pixel == alpha * 0x01010101;
    }
    // `(float4)(grey)` puts the grey into alpha too, and is not meant as a matte.
    return transparent && opaque && !same_as_colour ? AlphaEffect::keys
           : changed                                ? AlphaEffect::changes
                                                    : AlphaEffect::none;
}

void warn_if_blank(const TrialResult& result, Findings& findings) {
    constexpr std::uint32_t alpha = 0xff000000;
    if (std::ranges::none_of(result.pixels, [](std::uint32_t pixel) { return pixel & ~alpha; }))
        findings.warnings.emplace_back("the result is all black. write_imagef takes values from 0 to 1, and "
                                       "write_imageui from 0 to 255; dividing integers drops the fraction.");
    if (std::ranges::none_of(result.pixels, [](std::uint32_t pixel) { return pixel & alpha; }))
        findings.warnings.emplace_back("the result is all transparent. The fourth channel is alpha: keep the "
                                       "input's, or write 1 (255 as an integer).");
}

std::string describe_writing_outside(const Filter& filter, Size size) {
    return fmt::format("the kernel writes out of bounds on a {}x{} frame. {}{}", size.width, size.height,
                       filter.file().buffers.empty() ? "" : buffer_advice, bounds_advice);
}

void inspect_at(const Engine& engine, const Filter& filter, const PlanFacts::Step& last_step, Size size,
                bool first, Findings& findings) {
    const std::vector frames{trial_frame(size, 0), trial_frame(size, 1)};
    const TrialResult plain = run_guarded(engine, filter, frames, 0, 0x11);
    const TrialResult other_guards = run_guarded(engine, filter, frames, 0, 0xc3);
    if (plain.wrote_outside || other_guards.wrote_outside) {
        findings.faults.push_back(describe_writing_outside(filter, size));
        return;
    }
    if (first)
        warn_if_blank(plain, findings);
    if (first && last_step.assumes_rgba && !last_step.in_place) {
        const TrialResult on_white = run_guarded(engine, filter, frames, 1, 0x11);
        const auto is_written = [&](std::size_t i) { return plain.pixels[i] == on_white.pixels[i]; };
        if (std::string advice = advice_on_channels(share_up_to_last(plain.size, is_written), 0.15);
            !advice.empty()) {
            findings.faults.push_back(std::move(advice));
            return;
        }
    } else if (first && last_step.assumes_rgba && plain.size == size) {
        // A kernel that works in place may well change only a part of the picture, so this is only a warning.
        const auto is_changed = [&](std::size_t i) { return plain.pixels[i] != pixels_of(frames[0])[i]; };
        if (std::string advice = advice_on_channels(share_up_to_last(size, is_changed), 0.02);
            !advice.empty())
            findings.warnings.push_back(std::move(advice));
    }

    // The checks below vary one thing and compare the results. That proves nothing unless the same input
    // gives the same result.
    const TrialResult again = run_guarded(engine, filter, frames, 0, 0x11);
    if (again.results != plain.results && first)
        findings.warnings.emplace_back(
            "the same frame gives different numbers. Work items that add to one number need an atomic "
            "function, "
            "such as atomic_add. A sum of floats also depends on the order in which they are added.");
    if (again.pixels != plain.pixels) {
        if (first)
            findings.warnings.emplace_back(
                "the same frame gives different results. Work items may be racing for "
                "a pixel, or reading memory that nothing has written.");
        return;
    }
    if (const std::string where = difference(plain, other_guards); !where.empty())
        findings.faults.push_back(
            fmt::format("the kernel reads out of bounds, for {}. {}", where, bounds_advice));
    else if (again.results == plain.results && other_guards.results != plain.results &&
             run_guarded(engine, filter, frames, 0, 0xc3).results == other_guards.results)
        findings.faults.push_back(fmt::format(
            "the kernel reads out of bounds, which changes its results. {}{}", buffer_advice, bounds_advice));
    else if (findings.unwritten.empty())
        if (const std::string gap = difference(plain, run_guarded(engine, filter, frames, 1, 0x11));
            !gap.empty())
            findings.unwritten =
                fmt::format("the kernel leaves pixels unwritten, so black: {}. The output does not "
                            "start as a copy of the input: write every pixel, in every branch. If its result "
                            "is smaller than its input, add size=WIDTH,HEIGHT to the filter.",
                            gap);
}

} // namespace

std::vector<std::string> Findings::remarks() const {
    std::vector<std::string> all = warnings;
    if (!unwritten.empty())
        all.insert(all.begin(), unwritten);
    return all;
}

Frame trial_frame(Size size, std::int64_t index) {
    constexpr Time frame_time = std::chrono::milliseconds(40);
    Frame frame = FramePool().make({.size = size, .pixels = pixels::rgba8});
    frame.properties = {.time = index * frame_time, .duration = frame_time, .index = index};
    std::minstd_rand noise(index + 1);
    std::uint8_t* sample = frame.planes[0].data;
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) {
            for (const int level : {192 * x / size.width, 192 * y / size.height, (x / 16 + y / 16) % 2 * 192})
                *sample++ = level + noise() % 64;
            *sample++ = 255;
        }
    }
    return frame;
}

Findings inspect(const Engine& engine, const Filter& filter, const InspectionRequest& request,
                 const std::function<void()>& on_built) {
    Findings findings;
    try {
        if (filter.file().shader) {
            inspect_shader(engine, filter, request, on_built);
            return findings;
        }
        const PlanRequest first = trial_request(filter, request.sizes.at(0), 0);
        const std::vector<PlanFacts::Step> steps = facts_of(*make_plan(engine, first)).steps;
        if (steps.empty()) // The planner has left it out.
            require_compiles(engine, filter);
        on_built();
        for (const Size size : request.sizes)
            if (request.runs && findings.faults.empty())
                inspect_at(engine, filter, steps.empty() ? PlanFacts::Step() : steps.back(), size,
                           size == first.input.size, findings);
        if (request.runs && findings.faults.empty()) {
            const std::vector frames{colour_cube_frame(first.input.size), trial_frame(first.input.size, 1)};
            const TrialResult colourful = run_guarded(engine, filter, frames, 0, 0x11);
            findings.alpha = alpha_effect_of(colourful, !findings.unwritten.empty());
            // Only this frame has pure white, which is the usual cause of an index beyond a histogram.
            if (colourful.wrote_outside && !filter.file().buffers.empty())
                findings.faults.push_back(describe_writing_outside(filter, first.input.size));
        }
        findings.depends_on_size = !findings.faults.empty();
    } catch (const SizeError& error) {
        findings = {.faults = {error.what()}, .depends_on_size = true};
    } catch (const Error& error) {
        findings.faults.emplace_back(error.what());
    }
    return findings;
}

void require_compiles(const Engine& engine, const Filter& filter) {
    if (filter.file().shader)
        return inspect_shader(engine, filter, {.sizes = {{256, 144}}, .runs = false}, [] {});
    Device& device = engine.device();
    const Layout layout{.storage = device.prefers_images() ? Storage::image : Storage::emulated_image};
    explaining_opencl(device.info().name, [&] {
        if (!filter.file().short_form())
            return KernelProgram(device, filter, {}, layout).program;
        LanePass pass({1, 1}, ChromaResampling::interpolated);
        pass.include_unused(filter);
        return pass.build(device, layout.storage).program;
    });
}

bool values_can_harm(const FilterFile& file) {
    return !file.short_form() || !file.source.defines.empty() || file.outline.may_hang_or_overrun;
}

} // namespace pixelmill
