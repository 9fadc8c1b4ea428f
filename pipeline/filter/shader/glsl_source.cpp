// Each declaration follows a #line directive for the `//!` line that asks for it, so every error has a line
// in the user's file.
#include "filter/shader/glsl_source.hpp"

#include "core/error.hpp"
#include "filter/parse/filter_file.hpp"

#include <algorithm>
#include <random>

namespace pixelmill {
namespace {

Bytes glsl_bytes(std::string_view type, double number) {
    return NumberType::named(type == "int" || type == "uint" ? type : "float")->encode(Numbers{number});
}

class GlslWriter {
public:
    GlslWriter(const ShaderGraph& graph, const ShaderGraph::Step& step)
        : graph_(graph), step_(step), pass_(*step.pass), file_(*step.filter.file().shader) {}

    StepSource write(Transfer transfer) && {
        result_.pass = {.threads = {pass_.threads.width, pass_.threads.height}, .picture = step_.picture};
        for (const ShaderGraph::Input& input : step_.inputs)
            declare_texture(input);
        for (const ShaderParameter& parameter : file_.parameters)
            declare_parameter(parameter);
        if (file_.is_shadertoy)
            declare_shadertoy_inputs();
        else
            declare_mpv_inputs(transfer);

        // The first line of the defines is a #line directive with a name, which GLSL lacks.
        const std::string& defines = step_.filter.file().source.defines;
        result_.pass.source = fmt::format(
            "#version 450\n{0}layout(binding = {1}) writeonly uniform image2D out_image;\n"
            "layout(push_constant) uniform pm_Values {{\n{2}}};\n{3}#line {4}\n{5}#line {6}\n{7}\n#line "
            "{4}\nvoid main() {{ {8} }}\n",
            pass_.is_compute() ? fmt::format("layout(local_size_x = {}, local_size_y = {}) in;\n",
                                             pass_.threads.width, pass_.threads.height)
                               : "",
            step_.inputs.size(), uniforms_, declarations_, pass_.line, defines.substr(defines.find('\n') + 1),
            pass_.code.line, pass_.code.value, main_body());
        return std::move(result_);
    }

private:
    [[nodiscard]] std::string_view main_body() const {
        if (file_.is_shadertoy)
            return "vec4 pm_colour = vec4(0.0, 0.0, 0.0, 1.0); mainImage(pm_colour, "
                   "pm_fragment_coordinates); "
                   "imageStore(out_image, ivec2(gl_FragCoord), pm_colour);";
        return pass_.is_compute() ? "hook();" : "imageStore(out_image, ivec2(gl_FragCoord), hook());";
    }

    void declare_uniform(std::string_view type, std::string_view name, const Numbers& numbers, int line = 1) {
        uniforms_ += fmt::format("#line {}\n{} {};\n", line, type, name);
        for (const double number : numbers)
            result_.values.emplace_back(glsl_bytes(type, number));
    }

    void declare_per_frame(const char* type, std::string_view name,
                           std::function<double(const FrameProperties&)> number) {
        declare_uniform(type, name, {});
        result_.values.emplace_back([type, number = std::move(number)](const FrameProperties& frame) {
            return glsl_bytes(type, number(frame));
        });
    }

    /// Its position in the list of sizes, as GlslTexture::same_size_as gives it.
    [[nodiscard]] int first_with_side(int picture, int Size::*side) const {
        const auto has_side = [&](int other) {
            return other >= 0 && graph_.pictures[other].size.*side == graph_.pictures[picture].size.*side;
        };
        if (has_side(step_.picture))
            return 0;
        return 1 +
               static_cast<int>(std::ranges::find_if(step_.inputs, has_side, &ShaderGraph::Input::picture) -
                                step_.inputs.begin());
    }

    void declare_texture(const ShaderGraph::Input& input) {
        const std::size_t number = result_.pass.textures.size();
        const std::string raw = fmt::format("pm_texture{}", number);
        declarations_ += fmt::format("#line {}\nlayout(binding = {}) uniform sampler{}D {};\n", input.line,
                                     number, input.texture ? input.texture->table.size.size() : 2, raw);
        if (input.texture) {
            result_.pass.textures.push_back(
                {.table = input.texture->table, .components = input.texture->components});
            declarations_ += fmt::format("#define {0} {1}\n#define {0}_tex(pos) textureLod({1}, pos, 0.0)\n",
                                         input.names[0], raw);
            return;
        }
        result_.pass.textures.push_back({.picture = input.picture,
                                         .components = graph_.pictures[input.picture].components,
                                         .same_size_as = {first_with_side(input.picture, &Size::width),
                                                          first_with_side(input.picture, &Size::height)},
                                         .upside_down = file_.is_shadertoy});
        declare_uniform("vec2", raw + "_start", {input.start[0], input.start[1]});
        declare_uniform("vec2", raw + "_shift", {input.shift[0], input.shift[1]});
        for (const std::string& name : input.names)
            declarations_ +=
                fmt::format("#define {0}_raw {1}\n"
                            "#define {0}_size vec2(textureSize({1}, 0))\n"
                            "#define {0}_pt (1.0 / {0}_size)\n"
                            "#define {0}_map(id) ((vec2(id) + 0.5) / vec2(imageSize(out_image)){2})\n"
                            "#define {0}_pos {0}_map({3})\n"
                            "#define {0}_off {1}_start\n"
                            "#define {0}_mul 1.0\n"
                            "#define {0}_rot mat2(1.0)\n"
                            "#define {0}_tex(pos) textureLod({1}, pos, 0.0)\n"
                            "#define {0}_texOff(off) textureLod({1}, {0}_pos + {0}_pt * vec2(off), 0.0)\n"
                            "#define {0}_gather(pos, c) textureGather({1}, pos, c)\n",
                            name, raw, input.aligned ? fmt::format(" + {}_shift * {}_pt", raw, name) : "",
                            pass_.is_compute() ? "gl_GlobalInvocationID" : "gl_FragCoord - 0.5");
    }

    void declare_parameter(const ShaderParameter& parameter) try {
        const std::string& name = parameter.described.name;
        const double value = step_.filter.number(name);
        static_cast<void>(glsl_bytes(parameter.type, value));
        declarations_ += fmt::format("#line {}\n", parameter.line);
        if (parameter.kind == ShaderParameter::Kind::variable)
            declare_uniform(parameter.type, name, {value}, parameter.line);
        else if (parameter.kind == ShaderParameter::Kind::constant)
            declarations_ += fmt::format("const {0} {1} = {0}({2:#});\n", parameter.type, name, value);
        else
            declarations_ += fmt::format("#define {} {:.0f}\n", name, value);
        for (int number = 0; const std::string& choice : parameter.described.choices)
            declarations_ += fmt::format("#define {} {}\n", choice, number++);
    } catch (const UsageError& error) {
        throw UsageError("{}: {}", parameter.described.name, error.what());
    }

    // These depend on the frame alone, so that segments give the frames of one pass.
    void declare_mpv_inputs(Transfer transfer) {
        declare_per_frame("int", "frame",
                          [](const FrameProperties& frame) { return (frame.index + 1) & INT32_MAX; });
        declare_per_frame("float", "random", [line = pass_.line](const FrameProperties& frame) {
            std::seed_seq seed{frame.index, std::int64_t{line}};
            std::array<std::uint32_t, 1> word{};
            seed.generate(word.begin(), word.end());
            return (word[0] >> 8) * 0x1p-24;
        });
        declare_uniform("vec2", "input_size", {step_.input_size[0], step_.input_size[1]});
        declare_uniform("vec2", "tex_offset", {step_.input_start[0], step_.input_start[1]});
        declare_uniform("vec2", "target_size", {1.0 * graph_.size.width, 1.0 * graph_.size.height});
        declare_uniform("int", "pm_transfer", {static_cast<double>(transfer)});
        if (step_.stage.empty())
            declare_uniform("mat3x4", "pm_to_rgb", yuv_to_rgb_rows(graph_.coding));
        // Before the macros of parameters, which may have any name.
        declarations_.insert(0, shader_text("light.h"));
    }

    void declare_shadertoy_inputs() {
        declare_per_frame("int", "iFrame",
                          [](const FrameProperties& frame) { return frame.index & INT32_MAX; });
        declare_per_frame("float", "iTime",
                          [](const FrameProperties& frame) { return to_seconds(frame.input_time()); });
        declare_per_frame("float", "iTimeDelta",
                          [](const FrameProperties& frame) { return to_seconds(frame.duration); });
        declarations_ += shader_text("shadertoy.h");
    }

    const ShaderGraph& graph_;
    const ShaderGraph::Step& step_;
    const ShaderPass& pass_;
    const ShaderFile& file_;
    StepSource result_;
    std::string uniforms_;
    std::string declarations_;
};

} // namespace

StepSource glsl_source(const ShaderGraph& graph, const ShaderGraph::Step& step, Transfer transfer) {
    return GlslWriter(graph, step).write(transfer);
}

} // namespace pixelmill
