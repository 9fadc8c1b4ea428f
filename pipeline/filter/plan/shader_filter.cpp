#include "filter/plan/shader_filter.hpp"

#include "core/text.hpp"
#include "filter/parse/compiler_cache.hpp"
#include "filter/plan/translated_pass.hpp"
#include "filter/shader/glsl_source.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>

namespace pixelmill {
namespace {

[[noreturn]] void refuse_pass(const ShaderGraph::Step& step, const TranslatedPass& pass) {
    constexpr std::size_t longest_quote = 200;
    const SourceText& source = step.filter.file().source;
    const std::vector<std::string_view> lines = split(source.files.at(source.name), '\n');
    const int line = pass.line >= 1 && pass.line <= std::ssize(lines) ? pass.line : step.pass->line;
    throw BuildError("the code does not compile:\n{}:{}: error: {}\n    {}", source.name, line, pass.error,
                     trimmed(lines.at(line - 1)).substr(0, longest_quote));
}

class ShaderFilter {
public:
    ShaderFilter(PlanBuilder& builder, const Filter& filter, const FilterSetup& setup, bool vectorise)
        : builder_(builder), filter_(filter), graph_(*setup.shaders), vectorise_(vectorise) {
        std::size_t to_run = setup.passes.size() - setup.skipped_passes;
        for (std::size_t step = 0; step < graph_.steps.size(); ++step)
            if (!graph_.steps[step].stage.empty() && --to_run == 0)
                graph_.end_at(step);
        for (const ShaderGraph::Step& step : graph_.steps)
            sources_.push_back(glsl_source(graph_, step, setup.result.colour.transfer));
    }

    void add() {
        std::ranges::copy(graph_.notices, std::back_inserter(builder_.plan().facts.notices));
        translate();
        builder_.bookmark();
        for (int picture = 0; picture < std::ssize(graph_.pictures); ++picture)
            add_picture(picture);
        for (std::size_t step = 0; step < graph_.steps.size(); ++step)
            add_step(step);
        add_result();
    }

private:
    void translate() {
        GlslRequest request{.needed = std::vector<unsigned>(graph_.pictures.size())};
        for (const auto& [picture, component] : graph_.channels)
            if (component < graph_.pictures[picture].components)
                request.needed[picture] |= 1U << component;
        std::ranges::transform(sources_, std::back_inserter(request.passes), &StepSource::pass);
        const auto answer = ask_compiler(translate_task, to_json_text(request));
        if (!answer)
            throw UsageError(
                "the shader is too complex to translate within {} s of CPU time and {} MiB of memory",
                translate_task.cpu_seconds, compiler_memory_mib);
        translation_ = parse_glsl_translation(*answer);
        for (std::size_t step = 0; step < graph_.steps.size(); ++step)
            if (!translation_.passes.at(step).error.empty())
                refuse_pass(graph_.steps[step], translation_.passes[step]);
    }

    /// Gives it an intermediate, and adds the pass that fills it if it is a part of the input.
    void add_picture(int number) {
        using Source = ShaderGraph::Picture::Source;
        const auto& [size, available, source] = graph_.pictures[number];
        const int components = translation_.components.at(number);
        if (components == 0)
            return;
        if (size.height * components > UINT16_MAX)
            throw SizeError(SizeError::Side::height,
                            fmt::format("a shader's picture may be at most {} pixels high", UINT16_MAX / 4));
        const int stored = intermediates_[number] =
            builder_.add_intermediate({size.width, size.height * components}, {Texel::grey_float});
        if (source == Source::step)
            return;

        const bool is_yuv = source == Source::luma || source == Source::chroma;
        const int first = source == Source::chroma ? 1 : source == Source::alpha ? 3 : 0;
        LanePass pass =
            is_yuv && graph_.reads_planes ? LanePass(size, ChromaResampling::interpolated) : builder_.fork();
        if (is_yuv && graph_.reads_planes)
            pass.load_samples(builder_.spec(input_frame).planes.value());
        else if (is_yuv)
            pass.transform(rgb_to_yuv_rows(graph_.coding));
        const std::string target = pass.picture({stored}, builder_.spec(stored));
        for (int c = 0; c < components; ++c)
            pass.shade(fmt::format("pm_buffer_store({}, at.x, {} * at.y + {}, pm_grey(p.{}));", target,
                                   components, c, "rgba"[first + c]));
        builder_.emit(pass).name = "to the shader";
    }

    [[nodiscard]] std::map<std::string, Binding> arguments_of(std::size_t number) {
        const ShaderGraph::Step& step = graph_.steps[number];
        std::map<std::string, Binding> arguments{{"result", PictureRef{intermediates_.at(step.picture)}}};
        const auto add_size = [&](std::size_t position, int picture) {
            arguments[fmt::format("width{}", position)] = word_argument(graph_.pictures[picture].size.width);
            arguments[fmt::format("height{}", position)] =
                word_argument(graph_.pictures[picture].size.height);
        };
        add_size(0, step.picture);
        for (std::size_t position = 0; const ShaderGraph::Input& input : step.inputs) {
            Binding& texture = arguments[fmt::format("texture{}", position++)];
            if (input.texture) {
                const Bytes& texels = input.texture->texels;
                if (!tables_.contains(input.texture))
                    tables_[input.texture] = builder_.engine().device().make_buffer(texels.size(), texels);
                texture = tables_[input.texture];
                continue;
            }
            add_size(position, input.picture);
            if (intermediates_.contains(input.picture))
                texture = PictureRef{intermediates_[input.picture]};
        }
        for (std::size_t position = 0; const StepSource::Number& value : sources_[number].values) {
            const auto* bytes = std::get_if<Bytes>(&value);
            arguments[fmt::format("value{}", position++)] =
                bytes ? Binding(*bytes) : PerFrame{std::get<1>(value)};
        }
        return arguments;
    }

    PlanFacts::Step& describe(const Filter& filter, std::string function, Size size) {
        Plan& plan = builder_.plan();
        return plan.facts.steps.emplace_back(PlanFacts::Step{
            .filter = filter.name(),
            .function = std::move(function),
            .size = size,
            .pass =
                static_cast<std::size_t>(std::ranges::count_if(plan.passes, &Pass::runs_for_every_frame))});
    }

    void add_step(std::size_t number) {
        const ShaderGraph::Step& step = graph_.steps[number];
        const ShaderPass& pass = *step.pass;
        const Size size = graph_.pictures[step.picture].size;
        const bool runs = intermediates_.contains(step.picture);
        std::string vectorisation;
        if (runs) {
            report_progress(number);
            const TranslatedLaunch launch{
                .name = step.stage.empty() ? step.filter.name()
                                           : fmt::format("{} line {}", step.filter.name(), pass.line),
                .size = size,
                .block = pass.block,
                .threads = pass.threads,
                .arguments = arguments_of(number),
                .vectorise = vectorise_};
            vectorisation = add_translated_pass(builder_, translation_.passes[number], launch);
        }
        if (step.stage.empty())
            return;

        PlanFacts::Step& facts = describe(step.filter, fmt::format("line_{}", pass.line), size);
        facts.pass -= runs ? 1 : 0;
        facts.vectorisation = std::move(vectorisation);
        facts.arguments.push_back({"HOOK " + step.stage, pass.description});
        for (const ShaderGraph::Input& input : step.inputs) {
            const auto sides = [&](Size of) { return std::vector{of.width, of.height}; };
            facts.arguments.push_back(
                {"BIND " + input.names[0],
                 fmt::to_string(fmt::join(input.texture ? input.texture->table.size
                                                        : sides(graph_.pictures[input.picture].size),
                                          "x"))});
        }
    }

    void report_progress(std::size_t step) {
        if (Clock::now() - reported_ < std::chrono::seconds(1))
            return;
        reported_ = Clock::now();
        spdlog::info("{}: {}{} of {}", filter_.name(), compiling_progress, step + 1, graph_.steps.size());
    }

    void add_result() {
        describe(filter_, "result", graph_.size);
        LanePass& pass = builder_.begin_pass(graph_.size);
        std::vector<std::string> channels(4, "1.0f");
        std::map<int, std::string> names;
        for (std::size_t c = 0; c < graph_.channels.size(); ++c) {
            const auto [picture, component] = graph_.channels[c];
            if (component >= graph_.pictures[picture].components)
                continue;
            const int stored = intermediates_.at(picture);
            if (!names.contains(picture))
                names[picture] = pass.picture({stored}, builder_.spec(stored));
            channels[c] = fmt::format("pm_buffer_load({}, at.x, {} * at.y + {}).r", names[picture],
                                      translation_.components[picture], component);
        }
        pass.shade(fmt::format("p = rgba({});", fmt::join(channels, ", ")));
        if (graph_.channels_are_yuv) {
            pass.transform(yuv_to_rgb_rows(graph_.coding));
            pass.clamp_unless_written();
        } else {
            pass.shade("p = clamped(p);");
        }
    }

    PlanBuilder& builder_;
    const Filter& filter_;
    ShaderGraph graph_;
    bool vectorise_;
    std::vector<StepSource> sources_; ///< Of each step.
    GlslTranslation translation_;
    std::map<int, int> intermediates_; ///< Of the pictures that are read.
    std::map<const ShaderTexture*, cl::Memory> tables_;
    Clock::time_point reported_ = Clock::now();
};

} // namespace

void add_shader_filter(PlanBuilder& builder, const Filter& filter, const FilterSetup& setup, bool vectorise) {
    ShaderFilter(builder, filter, setup, vectorise).add();
}

} // namespace pixelmill
