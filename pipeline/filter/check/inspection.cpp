#include "filter/check/inspection.hpp"

#include "compute/device.hpp"
#include "core/frame_pool.hpp"
#include "filter/builtin/filter_setup.hpp"
#include "filter/parse/tokens.hpp"
#include "filter/plan/kernel_program.hpp"
#include "filter/run/runner.hpp"

#include <algorithm>
#include <cstring>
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
    bool wrote_outside = false;
};

TrialResult run_guarded(const Engine& engine, const Filter& filter, Size size, float clear_level,
                        std::uint8_t fill) {
    const Guards& guards = engine.device().guard_buffers(fill);
    TrialResult result;
    for (const Frame& frame : apply(engine, trial_request(filter, size, clear_level),
                                    {trial_frame(size, 0), trial_frame(size, 1)})) {
        result.size = frame.format.size;
        result.pixels.resize(result.pixels.size() + result.size.area());
        std::memcpy(&*(result.pixels.end() - result.size.area()), frame.planes[0].data,
                    packed_bytes(frame.format));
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

constexpr std::string_view bounds_advice =
    "A buffer holds width * height pixels, row after row: a uchar4 or float4 pointer counts pixels, and a "
    "uchar pointer four bytes for each. Keep x below the width and y below the height, also where the range "
    "is rounded up to whole work-groups.";

void warn_if_blank(const TrialResult& result, Findings& findings) {
    constexpr std::uint32_t alpha = 0xff000000;
    if (std::ranges::none_of(result.pixels, [](std::uint32_t pixel) { return pixel & ~alpha; }))
        findings.warnings.emplace_back("the result is all black. write_imagef takes values from 0 to 1, and "
                                       "write_imageui from 0 to 255; dividing integers drops the fraction.");
    if (std::ranges::none_of(result.pixels, [](std::uint32_t pixel) { return pixel & alpha; }))
        findings.warnings.emplace_back("the result is all transparent. The fourth channel is alpha: keep the "
                                       "input's, or write 1 (255 as an integer).");
}

void inspect_at(const Engine& engine, const Filter& filter, Size size, bool first, Findings& findings) {
    const TrialResult plain = run_guarded(engine, filter, size, 0, 0x11);
    const TrialResult other_guards = run_guarded(engine, filter, size, 0, 0xc3);
    if (plain.wrote_outside || other_guards.wrote_outside) {
        findings.faults.push_back(fmt::format("the kernel writes out of bounds on a {}x{} frame. {}",
                                              size.width, size.height, bounds_advice));
        return;
    }
    if (first)
        warn_if_blank(plain, findings);

    // The checks below vary one thing and compare the results. That proves nothing unless the same input
    // gives the same result.
    if (run_guarded(engine, filter, size, 0, 0x11).pixels != plain.pixels) {
        if (first)
            findings.warnings.emplace_back(
                "the same frame gives different results. Work items may be racing for "
                "a pixel, or reading memory that nothing has written.");
        return;
    }
    if (const std::string where = difference(plain, other_guards); !where.empty())
        findings.faults.push_back(
            fmt::format("the kernel reads out of bounds, for {}. {}", where, bounds_advice));
    else if (findings.unwritten.empty())
        if (const std::string gap = difference(plain, run_guarded(engine, filter, size, 1, 0x11));
            !gap.empty())
            findings.unwritten =
                fmt::format("the kernel leaves pixels unwritten, so black: {}. The output does not "
                            "start as a copy of the input: write every pixel, in every branch.",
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
        const PlanRequest first = trial_request(filter, request.sizes.at(0), 0);
        if (facts_of(*make_plan(engine, first)).arguments.empty()) // The planner has left it out.
            require_compiles(engine, filter);
        on_built();
        for (const Size size : request.sizes)
            if (request.runs && findings.faults.empty())
                inspect_at(engine, filter, size, size == first.input.size, findings);
        findings.depends_on_size = !findings.faults.empty();
    } catch (const SizeError& error) {
        findings = {.faults = {error.what()}, .depends_on_size = true};
    } catch (const Error& error) {
        findings.faults.emplace_back(error.what());
    }
    return findings;
}

void require_compiles(const Engine& engine, const Filter& filter) {
    Device& device = engine.device();
    const Layout layout{.storage = device.prefers_images() ? Storage::image : Storage::emulated_image};
    explaining_opencl(device.info().name, [&] {
        if (!filter.file().short_form())
            return KernelProgram(device, filter, {}, layout).program;
        LanePass pass({1, 1}, ChromaResampling::interpolated);
        pass.include(filter);
        return pass.build(device, layout.storage).program;
    });
}

bool values_can_harm(const FilterFile& file) {
    static const std::set<Token> risky_tokens{"for",    "while",    "goto",     "[",          "Picture",
                                              "global", "__global", "constant", "__constant", "gather"};
    const auto has_risky_token = [](const Tokens& tokens) {
        return std::ranges::find_first_of(tokens, risky_tokens) != tokens.end();
    };
    const auto [code, directives] = tokenize(file.source.code);
    return !file.short_form() || has_risky_token(code) || std::ranges::any_of(directives, has_risky_token);
}

} // namespace pixelmill
