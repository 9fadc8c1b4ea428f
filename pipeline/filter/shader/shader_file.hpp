// An mpv user shader, as its `//!` lines describe it. docs/shaders.md lists them.
#pragma once

#include "compiler/glsl_translation.hpp"
#include "filter/parse/number_type.hpp"
#include "filter/parse/parameter.hpp"
#include "filter/shader/rpn.hpp"

namespace pixelmill {

/// Something that a line of the file says.
template <typename Value>
struct OnLine {
    Value value;
    int line = 0;
};

struct ShaderPass {
    int line = 0;
    std::string description;
    std::vector<std::string> hooks; ///< MAINPRESUB is MAIN, here and in the other names of textures.
    std::vector<OnLine<std::string>> binds;
    std::string save = "HOOKED";
    std::array<OnLine<Rpn>, 2> size{{{Rpn("HOOKED.w")}, {Rpn("HOOKED.h")}}};
    OnLine<Rpn> condition{Rpn("1")};
    std::array<double, 2> offset{};
    bool aligns = false;
    int components = 0; ///< 0 if it does not say.
    Size block;         ///< The pixels that a work-group makes. Zeros unless it is a compute shader.
    Size threads;
    OnLine<std::string> code;

    [[nodiscard]] bool is_compute() const { return block.width > 0; }
};

struct ShaderTexture {
    std::string name;
    GlslTable table;
    int components = 0;
    Bytes texels; ///< As floats.
};

struct ShaderParameter {
    enum class Kind { variable, constant, define };

    Parameter described; ///< It has a range only if both ends are given.
    Kind kind = Kind::variable;
    std::string type; ///< float, int or uint.
    std::optional<double> minimum;
    std::optional<double> maximum;
    int line = 0;
};

struct ShaderFile {
    std::vector<ShaderPass> passes;
    std::vector<ShaderTexture> textures;
    std::vector<ShaderParameter> parameters;
    bool is_shadertoy = false; ///< Its one pass has a `mainImage` in place of a `hook`.

    /// Throws UsageError, which names the file and line.
    ShaderFile(const std::string& name, std::string_view text);

    /// Whether a pass hooks this stage.
    [[nodiscard]] bool hooks(std::string_view stage) const;
    [[nodiscard]] const ShaderParameter* parameter(std::string_view name) const;
};

/// Whether the name of a file is that of a shader.
bool is_shader_name(std::string_view name);

} // namespace pixelmill
