#include "filter/shader/shader_setup.hpp"

#include "core/error.hpp"
#include "filter/parse/directives.hpp"
#include "filter/shader/stages.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

/// A shader with a span or keyframes changes apart from its neighbours, so it runs alone.
bool can_join_row(const Filter& filter) {
    return filter.file().shader && !filter.file().shader->is_shadertoy && !filter.is_timed();
}

void require_within_limits(const Filter& filter) {
    for (const ShaderParameter& parameter : filter.file().shader->parameters) {
        const std::string& name = parameter.described.name;
        const double value = filter.number(name);
        if (const double least = parameter.minimum.value_or(value); value < least)
            throw UsageError("{}: {} is below the minimum of {}", name, value, least);
        if (const double most = parameter.maximum.value_or(value); value > most)
            throw UsageError("{}: {} is above the maximum of {}", name, value, most);
    }
}

/// The size that the last filter with one asks for. A side is 0 if it is not given.
Size asked_size(const std::vector<Filter>& row) {
    Size asked;
    for (const Filter& filter : row) {
        const auto side = [&](const char* name) {
            return filter.file().shader->parameter(name) ? 0 : int_value(filter, name);
        };
        if (const Size own{side("width"), side("height")}; own != Size{})
            asked = own;
    }
    return asked;
}

std::ptrdiff_t users_steps(const ShaderGraph& graph) {
    return std::ranges::count_if(graph.steps,
                                 [](const ShaderGraph::Step& step) { return !step.stage.empty(); });
}

/// Upscalers run only if the output is larger than their input. So they are offered ever larger outputs, for
/// as long as that makes more passes run, and the picture that they then make is the output.
ShaderGraph at_natural_size(const std::vector<Filter>& row, const FilterContext& context) {
    const Size input = context.input.size;
    const auto graph_for = [&](int factor) {
        return run_stages(row, context,
                          run_stages(row, context, {input.width * factor, input.height * factor}).made)
            .graph;
    };
    ShaderGraph best = graph_for(1);
    for (int factor = 2; factor <= 8 && factor * std::max(input.width, input.height) <= max_frame_side;
         factor *= 2)
        if (ShaderGraph larger = graph_for(factor);
            larger.size.area() > best.size.area() && users_steps(larger) > users_steps(best))
            best = std::move(larger);
    return best;
}

} // namespace

void read_shader(FilterFile& file) {
    const SourceText& source = file.source;
    const std::string_view written = source.files.at(source.name);
    for (const Directive& directive : directives_of(written))
        if (directive.keyword == "include")
            throw UsageError("{}:{}: #include is not supported in a shader", source.name,
                             1 + std::count(written.data(), directive.text.data(), '\n'));

    std::string_view text = std::string_view(source.code).substr(source.defines.size());
    text.remove_prefix(text.find('\n') + 1); // Its #line directive.
    file.shader = std::make_shared<ShaderFile>(source.name, text);
    const std::vector<ShaderPass>& passes = file.shader->passes;
    file.description = file.shader->is_shadertoy ? "A Shadertoy shader."
                                                 : fmt::format("An mpv shader with {} pass{}.", passes.size(),
                                                               passes.size() > 1 ? "es" : "");
    file.keeps_grey = std::ranges::all_of(passes, [](const ShaderPass& pass) {
        return std::ranges::count(pass.hooks, "LUMA") == std::ssize(pass.hooks);
    });
    for (const ShaderParameter& parameter : file.shader->parameters)
        file.parameters.emplace_back(parameter.described).is_compiled_in =
            parameter.kind != ShaderParameter::Kind::variable;
    for (const std::string_view side : {"width", "height"})
        if (!file.parameter(side))
            file.parameters.push_back(Parameter::parse(
                fmt::format("{} int 0 [0, {}] Of the output. 0 follows the other side, or else the shader.",
                            side, max_frame_side)));
}

Chain with_shaders_joined(const Chain& chain) {
    Chain joined;
    for (const Filter& filter : chain) {
        if (!joined.empty() && can_join_row(joined.back()) && can_join_row(filter))
            joined.back() = filter.after_shaders(joined.back().row());
        else
            joined.push_back(filter);
    }
    return joined;
}

void set_up_shaders(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const VideoFormat& input = context.input;
    std::vector<Filter> row = filter.row();
    for (Filter& shader : row)
        require_within_limits(shader = shader.at_sizes({input.size, input.size}));

    const Size asked = asked_size(row);
    const auto graph = std::make_shared<const ShaderGraph>(
        asked == Size{} ? at_natural_size(row, context)
                        : run_stages(row, context, scaled_size(asked, input)).graph);
    setup.passes.clear();
    for (const ShaderGraph::Step& step : graph->steps)
        if (!step.stage.empty())
            setup.passes.push_back({.size = graph->pictures[step.picture].size});
    setup.passes.push_back({.size = graph->size});
    setup.shaders = graph;
    setup.result = resized_format(input, graph->size);
    if (std::ranges::any_of(row, &Filter::makes_alpha))
        setup.result.pixels = setup.result.pixels.with_alpha();
}

} // namespace pixelmill
