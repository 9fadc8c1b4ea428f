#include "filter/shader/hook_runner.hpp"

#include "core/error.hpp"
#include "filter/parse/filter_file.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace pixelmill {
namespace {

double side_along(Size size, int axis) {
    return axis == 0 ? size.width : size.height;
}

} // namespace

PlacedPicture HookRunner::run(const std::string& stage, PlacedPicture hooked) {
    saved_[stage] = hooked;
    for (std::size_t file = 0; file < graph_.row.size(); ++file) {
        const std::vector<ShaderPass>& passes = graph_.row[file].file().shader->passes;
        for (std::size_t number = 0; number < passes.size(); ++number)
            if (std::ranges::count(passes[number].hooks, stage) > 0)
                reasons_[{file, number}] =
                    add_pass(graph_.row[file], passes[number], stage).value_or("nothing reads the result");
    }
    return saved_[stage];
}

/// The planner names the last filter of the row in every error.
std::string HookRunner::place_of(const Filter& filter, int line) const {
    return &filter == &graph_.row.back() ? fmt::format("line {}", line)
                                         : fmt::format("line {} of {}", line, filter.name());
}

std::optional<double> HookRunner::look_up(const Filter& filter, const std::string& word,
                                          const std::string& stage) const {
    if (const auto side = TextureSide::named(word)) {
        const std::string& name = side->texture;
        if (name == "OUTPUT")
            return side_along(graph_.size, side->axis);
        if (name == "NATIVE_CROPPED")
            return reference.length.at(side->axis);
        const auto found = saved_.find(name == "HOOKED" ? stage : name == "MAINPRESUB" ? "MAIN" : name);
        if (found == saved_.end())
            return std::nullopt;
        return side_along(graph_.pictures[found->second.picture].size, side->axis);
    }
    if (filter.file().shader->parameter(word))
        return filter.number(word);
    for (const Parameter& parameter : filter.file().parameters)
        if (const auto choice = std::ranges::find(parameter.choices, word); choice != parameter.choices.end())
            return choice - parameter.choices.begin();
    return std::nullopt;
}

std::optional<ShaderGraph::Input> HookRunner::bind(const Filter& filter, const std::string& name,
                                                   const std::string& stage) {
    std::vector<const Filter*> owners{&filter};
    for (const Filter& other : graph_.row)
        owners.push_back(&other);
    for (const Filter* owner : owners)
        for (const ShaderTexture& texture : owner->file().shader->textures)
            if (texture.name == name)
                return ShaderGraph::Input{.names = {name}, .texture = &texture};

    const auto found = saved_.find(name);
    if (found == saved_.end())
        return std::nullopt;
    ShaderGraph::Input input{.names = {name}, .picture = found->second.picture, .start = found->second.start};
    if (name == stage)
        input.names.emplace_back("HOOKED");
    if (name == "MAIN")
        input.names.emplace_back("MAINPRESUB");
    return input;
}

Pair HookRunner::misalignment(const PlacedPicture& picture) const {
    Pair shift;
    for (const int axis : {0, 1})
        shift[axis] =
            picture.start[axis] - reference.start[axis] * picture.length[axis] / reference.length[axis];
    return shift;
}

PlacedPicture HookRunner::placed_result(const ShaderPass& pass, const PlacedPicture& hooked) const {
    PlacedPicture result{.picture = static_cast<int>(graph_.pictures.size()) - 1,
                         .components = pass.components > 0 ? pass.components : hooked.components};
    for (const int axis : {0, 1}) {
        const double scale = side_along(graph_.pictures.back().size, axis) /
                             side_along(graph_.pictures[hooked.picture].size, axis);
        const double start = hooked.start[axis] - (pass.aligns ? misalignment(hooked)[axis] : 0);
        result.start[axis] = scale * start + pass.offset[axis];
        result.length[axis] = scale * hooked.length[axis];
    }
    return result;
}

std::optional<std::string> HookRunner::add_pass(const Filter& filter, const ShaderPass& pass,
                                                const std::string& stage) {
    std::string latest_word; // Where an expression has no value, this is the word that has none.
    const auto evaluate = [&](const OnLine<Rpn>& expression) {
        try {
            return expression.value.evaluate([&](const std::string& word) {
                latest_word = word;
                return look_up(filter, word, stage);
            });
        } catch (const UsageError& error) {
            throw UsageError("{}: {}", place_of(filter, expression.line), error.what());
        }
    };
    const auto lacks = [&](const std::string& name) {
        return fmt::format("there is no texture {} at the stage {}", name.substr(0, name.rfind('.')), stage);
    };
    if (const auto holds = evaluate(pass.condition); holds.value_or(0) == 0)
        return holds ? fmt::format("//!WHEN is false for an output of {}x{}", graph_.size.width,
                                   graph_.size.height)
                     : lacks(latest_word);

    const PlacedPicture hooked = saved_.at(stage);
    ShaderGraph::Step step{.filter = filter,
                           .pass = &pass,
                           .stage = stage,
                           .input_size = reference.length,
                           .input_start = reference.start};
    for (std::set<std::string> bound; const auto& [written, line] : pass.binds) {
        const std::string& name = written == "HOOKED" ? stage : written;
        std::optional<ShaderGraph::Input> input = bind(filter, name, stage);
        if (!input)
            return lacks(name);
        input->line = line;
        input->aligned = pass.aligns && name == stage;
        input->shift = misalignment(hooked);
        if (bound.insert(name).second)
            step.inputs.push_back(std::move(*input));
    }

    std::array<int, 2> sides{};
    for (const int axis : {0, 1}) {
        const auto side = evaluate(pass.size.at(axis));
        if (!side)
            return lacks(latest_word);
        if (*side < 0.5 || *side > max_frame_side)
            throw SizeError(static_cast<SizeError::Side>(axis),
                            fmt::format("{}: a side of {:g} is outside the limit of 1 to {} pixels",
                                        place_of(filter, pass.size.at(axis).line), *side, max_frame_side));
        sides.at(axis) = static_cast<int>(std::lround(*side));
    }
    static const std::set<std::string> resizable{"RGB", "LUMA", "CHROMA", "ALPHA", "NATIVE", "MAIN"};
    const std::string& saved_as = pass.save == "HOOKED" ? stage : pass.save;
    const Size size{sides[0], sides[1]};
    if (saved_as == stage && !resizable.contains(stage) && size != graph_.pictures[hooked.picture].size)
        throw UsageError("{}: a pass cannot change the size of {}", place_of(filter, pass.line), stage);

    graph_.pictures.push_back({size});
    const PlacedPicture& result = saved_[saved_as] = placed_result(pass, hooked);
    step.picture = result.picture;
    step.is_grey = result.components == 1;
    graph_.steps.push_back(std::move(step));
    return std::nullopt;
}

void HookRunner::add_notices() {
    for (std::size_t file = 0; file < graph_.row.size(); ++file) {
        const std::vector<ShaderPass>& passes = graph_.row[file].file().shader->passes;
        std::map<std::string, std::vector<int>> lines; // For each reason.
        std::size_t skipped = 0;
        for (std::size_t number = 0; number < passes.size(); ++number) {
            const ShaderPass& pass = passes[number];
            if (std::ranges::count(graph_.steps, &pass, &ShaderGraph::Step::pass) > 0)
                continue;
            const auto reason = reasons_.find({file, number});
            lines[reason != reasons_.end()
                      ? reason->second
                      : fmt::format("this video has no stage {}", fmt::join(pass.hooks, " or "))]
                .push_back(pass.line);
            ++skipped;
        }
        for (const auto& [reason, numbers] : lines)
            graph_.notices.push_back({fmt::format("leaving out the {} {} of {}, since {}",
                                                  numbers.size() > 1 ? "passes on lines" : "pass on line",
                                                  fmt::join(numbers, ", "), graph_.row[file].name(), reason),
                                      skipped == passes.size()});
    }
}

} // namespace pixelmill
