#include "filter/builtin/filter_setup.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "filter/shader/shader_setup.hpp"

#include <algorithm>
#include <cmath>

namespace pixelmill {
namespace {

auto host_function(const std::string& name) {
    static const std::map<std::string_view, host::Function*> functions{
        {"chromakey", host::chromakey}, {"convolve", host::convolve},
        {"crop", host::crop},           {"deinterlace", host::deinterlace},
        {"detect", host::detect},       {"dewarp", host::dewarp},
        {"flip", host::flip},           {"gaussian", host::gaussian},
        {"grid", host::grid},           {"lut", host::lut},
        {"mask", host::mask},           {"median", host::median},
        {"overlay", host::overlay},     {"pad", host::pad},
        {"recolour", host::recolour},   {"rotate", host::rotate},
        {"scale", host::scale},         {"subtitles", host::subtitles},
        {"text", host::text},           {"tonemap", host::tonemap},
        {"ivtc", host::ivtc},           {"stabilize", host::stabilize},
    };
    const auto function = functions.find(name);
    if (function == functions.end())
        throw UsageError("there is no host function '{}'", name);
    return function->second;
}

Size evaluate_size(const Filter& filter, Size input, const Extent& extent) {
    const auto side = [&](const std::string& expression) {
        constexpr double far_beyond = 1e9;
        const double value = round_down(evaluate_for(filter, {input, input}, expression));
        return static_cast<int>(std::clamp(value, 1.0, far_beyond));
    };
    return {side(extent[0]), side(extent[1])};
}

/// The filter's text overrides a pass's own lines, and those override the lines for all passes.
LaunchSettings launch_settings(const Filter& filter, LaunchSettings own) {
    const LaunchSettings& common = filter.file().launch;
    const auto choose = [](const Extent& given, const Extent& of_pass, const Extent& of_file) {
        return !given.empty() ? given : !of_pass.empty() ? of_pass : of_file;
    };
    own.range = choose(filter.extent("range"), own.range, common.range);
    own.group = choose(filter.extent("group"), own.group, common.group);
    own.local_elements.insert(common.local_elements.begin(), common.local_elements.end());
    return own;
}

/// Whether a pass has results or state, and nothing to write a picture to. `function` is empty for a file's
/// only kernel.
bool only_writes_buffers(const Filter& filter, const std::string& function) {
    const FilterFile& file = filter.file();
    if (file.short_form())
        return file.outline.function(function)->result == "void";
    const auto may_take_picture = [&](const Argument& argument) {
        return argument.writable && argument.space != Argument::Space::local && !file.buffer(argument.name) &&
               !filter.value(argument.name);
    };
    const auto is_buffer = [&](const Argument& argument) { return file.buffer(argument.name) != nullptr; };
    return std::ranges::any_of(file.outline.functions, [&](const Outline::Function& candidate) {
        return (function.empty() ? candidate.is_entry : candidate.name == function) &&
               std::ranges::any_of(candidate.signature, is_buffer) &&
               std::ranges::none_of(candidate.signature, may_take_picture);
    });
}

std::vector<FilterSetup::Pass> declared_passes(const Filter& filter, Size input) {
    const FilterFile& file = filter.file();
    std::vector<FilterFile::Pass> declared = file.passes;
    if (const auto chosen = filter.value("kernel"); !file.short_form() && (chosen || declared.empty())) {
        const auto same = std::ranges::find(file.passes, chosen.value_or(""), &FilterFile::Pass::function);
        declared = {{.function = chosen.value_or(""),
                     .launch = same == file.passes.end() ? LaunchSettings() : same->launch}};
    }
    if (Extent given = filter.extent("size"); !given.empty())
        declared.back().size = std::move(given);
    else if (declared.back().size.empty())
        declared.back().size = file.size;

    std::vector<FilterSetup::Pass> passes;
    Size size = input;
    for (const FilterFile::Pass& pass : declared) {
        passes.push_back({.function = pass.function,
                          .size = pass.size.empty() ? size : evaluate_size(filter, input, pass.size),
                          .texel = pass.texel,
                          .launch = launch_settings(filter, pass.launch),
                          .measures = only_writes_buffers(filter, pass.function)});
        if (!passes.back().measures)
            size = passes.back().size;
    }
    return passes;
}

/// Planes hold neither floats nor new alpha, and the vectoriser knows only RGBA.
bool asks_for_planes(const Filter& filter) {
    const FilterFile& file = filter.file();
    const auto keeps_floats = [](const FilterFile::Pass& pass) {
        return pass.texel == Texel::rgba_float || pass.texel == Texel::grey_float;
    };
    return (file.planes_separate || file.planes_together) && !file.ycbcr && !file.scalar_style() &&
           !filter.makes_alpha() && file.buffers.empty() && std::ranges::none_of(file.passes, keeps_floats);
}

/// Whether a grey picture is still grey after the filter.
bool stays_grey(const Filter& filter) {
    const auto is_coloured = [&](const Parameter& parameter) {
        if (parameter.kind != Parameter::Kind::colour)
            return false;
        const Numbers colour = filter.numbers(parameter.name);
        return filter.has_keyframes(parameter.name) || colour[0] != colour[1] || colour[1] != colour[2];
    };
    const auto keeps_grey = [](const Filter& part) { return part.file().keeps_grey; };
    return filter.channels().output == 1 || (std::ranges::all_of(filter.row(), keeps_grey) &&
                                             std::ranges::none_of(filter.file().parameters, is_coloured));
}

} // namespace

double evaluate_for(const Filter& filter, const Sizes& sizes, const std::string& expression) {
    const double value = evaluate(expression, [&](const std::string& name) -> double {
        const std::string text = filter.value(name).value_or("");
        if (const auto number = parse_number(text))
            return *number;
        if (const auto names = names_in(text); names && (names->empty() || is_size_expression(text))) {
            const Parameter* parameter = filter.file().parameter(name);
            const double exact = filter.sizes_for(name).value_or(sizes).evaluate(text);
            return parameter && parameter->rounds_down ? round_down(exact) : exact;
        }
        if (const auto side = sizes.named(name))
            return *side;
        throw UsageError("'{}' in '{}' is not width, height or a parameter with a number", name, expression);
    });
    if (!std::isfinite(value))
        throw UsageError("'{}' divides by zero", expression);
    return value;
}

double array_length(const Filter& filter, const Sizes& sizes, const NamedBuffer& buffer) {
    return buffer.length.empty() ? 1 : std::max(1.0, round_down(evaluate_for(filter, sizes, buffer.length)));
}

FilterSetup::Value decided(int first, int count) {
    return std::function([first, count](const FrameContext& frame) {
        return Numbers(frame.decision.begin() + first, frame.decision.begin() + first + count);
    });
}

FilterSetup set_up_filter(const Filter& unsized, const FilterContext& context) {
    if (unsized.needs_time())
        return set_up_for_all_times(unsized, context);
    const Filter filter = unsized.at_sizes({context.input.size, context.input.size});
    const FilterFile& file = filter.file();
    FilterSetup setup{.passes = declared_passes(filter, context.input.size), .result = context.input};
    setup.set("has_alpha", context.input.pixels.has_alpha());
    const Colour& colour = context.input.colour;
    setup.set("hdr_transfer", colour.hdr() ? static_cast<int>(colour.transfer) : 0);
    setup.suits_planes = asks_for_planes(filter);
    if (file.shader)
        set_up_shaders(filter, context, setup);
    else if (!file.host.empty())
        host_function(file.host)(filter, context, setup);

    VideoFormat& result = setup.result;
    for (const FilterSetup::Pass& pass : setup.passes) {
        const auto within_limit = [](int side) { return side >= 1 && side <= max_frame_side; };
        if (!within_limit(pass.size.width) || !within_limit(pass.size.height))
            throw SizeError(within_limit(pass.size.width) ? SizeError::Side::height : SizeError::Side::width,
                            fmt::format("a picture of {}x{} is outside the limit of 1 to {} pixels a side",
                                        pass.size.width, pass.size.height, max_frame_side));
        if (!pass.measures)
            result.size = pass.size;
    }
    if (setup.only_measures())
        return setup;
    if (result.pixels.model == PixelFormat::Model::grey && !stays_grey(filter)) {
        const PixelFormat& grey = result.pixels;
        result = result.stored_as(grey.has_alpha() ? pixels::planar_rgb(grey.depth).with_alpha()
                                                   : pixels::planar_rgb(grey.depth));
    }
    if (filter.makes_alpha() && (!setup.stays_opaque || filter.setting("alpha")))
        result.pixels = result.pixels.with_alpha();
    return setup;
}

} // namespace pixelmill
