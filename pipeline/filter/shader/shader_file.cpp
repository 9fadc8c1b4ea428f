#include "filter/shader/shader_file.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/video_format.hpp"
#include "filter/shader/texel_data.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace pixelmill {
namespace {

/// Some `//!` lines, and the text up to the next one.
struct ShaderBlock {
    struct Header {
        std::string_view keyword;
        std::string_view text;
        int line = 0;
    };

    std::vector<Header> headers;
    std::string_view body;
};

/// What comes before the first block is a licence or a manual.
std::vector<ShaderBlock> shader_blocks(std::string_view text) {
    std::vector<ShaderBlock> blocks;
    bool in_headers = false;
    for (int number = 0; const std::string_view line : split(text, '\n')) {
        ++number;
        std::string_view rest = trimmed(line);
        const bool was_in_headers = std::exchange(in_headers, rest.starts_with("//!"));
        if (in_headers) {
            rest.remove_prefix(3);
            const std::string_view keyword = take_word(rest);
            (was_in_headers ? blocks.back() : blocks.emplace_back())
                .headers.push_back({keyword, trimmed(rest), number});
        } else if (!blocks.empty()) {
            std::string_view& body = blocks.back().body;
            body = {was_in_headers ? line.data() : body.data(), line.data() + line.size()};
        }
    }
    return blocks;
}

/// Names become parts of GLSL's source.
std::string glsl_name(std::string_view text) {
    const auto in_name = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
    if (text.empty() || std::isdigit(static_cast<unsigned char>(text[0])) ||
        !std::ranges::all_of(text, in_name))
        throw UsageError("'{}' is not a name of letters, digits and _", text);
    return text == "MAINPRESUB" ? "MAIN" : std::string(text);
}

double shader_number(std::string_view text) {
    const auto number = parse_number(text);
    if (!number)
        throw UsageError("'{}' is not a number", text);
    return *number;
}

std::vector<int> shader_counts(std::string_view text, int most) {
    std::vector<int> counts;
    for (std::string_view word; !(word = take_word(text)).empty();) {
        const double count = shader_number(word);
        if (count < 1 || count > most || count != std::floor(count))
            throw UsageError("'{}' is not a whole number from 1 to {}", word, most);
        counts.push_back(static_cast<int>(count));
    }
    return counts;
}

std::size_t one_of(std::string_view word, const std::vector<std::string>& known, std::string_view what) {
    const auto found = std::ranges::find(known, word);
    if (found != known.end())
        return found - known.begin();
    const std::string hint = suggestion(word, known);
    throw UsageError("'{}' is not {}{}", word, what,
                     hint.empty() ? fmt::format("; use {}", fmt::join(known, ", ")) : hint);
}

class ShaderReader {
public:
    explicit ShaderReader(ShaderFile& file) : file_(file) {}

    int line = 0; ///< That is being read.

    void read(const ShaderBlock& block) {
        line = block.headers[0].line;
        const std::string_view kind = block.headers[0].keyword;
        if (kind == "BUFFER")
            throw UsageError("//!BUFFER is not supported");
        if (kind == "TEXTURE")
            read_texture(block);
        else if (kind == "PARAM")
            read_parameter(block);
        else
            read_pass(block);
    }

    /// A parameter may be declared after the pass that names it.
    void check_expressions() {
        const auto is_known = [&](const std::string& word) {
            return TextureSide::named(word) || file_.parameter(word) ||
                   std::ranges::any_of(file_.parameters, [&](const ShaderParameter& parameter) {
                       return std::ranges::count(parameter.described.choices, word) > 0;
                   });
        };
        for (const ShaderPass& pass : file_.passes) {
            for (const OnLine<Rpn>* expression : {&pass.condition, pass.size.data(), &pass.size[1]}) {
                line = expression->line;
                for (const std::string& word : expression->value.names())
                    if (!is_known(word))
                        throw UsageError("'{}' is not a number, a parameter, or a size such as LUMA.w", word);
            }
        }
    }

private:
    void read_pass(const ShaderBlock& block) {
        ShaderPass pass{.line = line, .code = {std::string(block.body), block.headers.back().line + 1}};
        for (const auto& [keyword, text, number] : block.headers) {
            line = number;
            one_of(keyword,
                   {"HOOK", "BIND", "SAVE", "DESC", "WIDTH", "HEIGHT", "WHEN", "OFFSET", "COMPONENTS",
                    "COMPUTE"},
                   "a keyword of a pass");
            read_pass_line(pass, keyword, text);
        }
        line = pass.line;
        if (pass.hooks.empty())
            throw UsageError("this pass has no //!HOOK line");
        file_.passes.push_back(std::move(pass));
    }

    void read_pass_line(ShaderPass& pass, std::string_view keyword, std::string_view text) const {
        if (keyword == "HOOK") {
            one_of(pass.hooks.emplace_back(glsl_name(text)),
                   {"RGB", "LUMA", "CHROMA", "ALPHA", "XYZ", "CHROMA_SCALED", "ALPHA_SCALED", "NATIVE",
                    "MAIN", "LINEAR", "SIGMOID", "PREKERNEL", "POSTKERNEL", "SCALED", "PREOUTPUT", "OUTPUT"},
                   "a stage");
        } else if (keyword == "BIND") {
            pass.binds.push_back({glsl_name(text), line});
        } else if (keyword == "SAVE") {
            pass.save = glsl_name(text);
        } else if (keyword == "DESC") {
            pass.description = text;
        } else if (keyword == "OFFSET") {
            pass.aligns = text == "ALIGN";
            if (!pass.aligns)
                pass.offset = {shader_number(take_word(text)), shader_number(text)};
            if (std::max(std::abs(pass.offset[0]), std::abs(pass.offset[1])) > max_frame_side)
                throw UsageError("an offset may be at most {}", max_frame_side);
        } else if (keyword == "COMPONENTS") {
            const std::vector<int> counts = shader_counts(text, 4);
            if (counts.size() != 1)
                throw UsageError("write: COMPONENTS COUNT");
            pass.components = counts[0];
        } else if (keyword == "COMPUTE") {
            constexpr int most_threads = 1024;
            const std::vector<int> counts = shader_counts(text, max_frame_side);
            if (counts.size() != 2 && counts.size() != 4)
                throw UsageError("write: COMPUTE BLOCK_WIDTH BLOCK_HEIGHT [THREADS_ACROSS THREADS_DOWN]");
            pass.block = {counts[0], counts[1]};
            pass.threads = {counts[counts.size() - 2], counts.back()};
            if (pass.threads.area() > most_threads)
                throw UsageError("a work-group may have at most {} threads", most_threads);
        } else {
            auto& expression = keyword == "WHEN" ? pass.condition : pass.size.at(keyword == "WIDTH" ? 0 : 1);
            expression = {Rpn(text), line};
        }
    }

    void read_texture(const ShaderBlock& block) {
        ShaderTexture texture{.table = {.size = {1, 1}}};
        std::optional<TexelFormat> format;
        for (const auto& [keyword, text, number] : block.headers) {
            line = number;
            if (keyword == "STORAGE")
                throw UsageError("//!STORAGE is not supported");
            one_of(keyword, {"TEXTURE", "SIZE", "FORMAT", "FILTER", "BORDER"}, "a keyword of a texture");
            if (keyword == "TEXTURE")
                texture.name = glsl_name(text);
            else if (keyword == "SIZE")
                texture.table.size = shader_counts(text, 1 << 16);
            else if (keyword == "FORMAT")
                format.emplace(text);
            else if (keyword == "FILTER")
                texture.table.linear = one_of(text, {"NEAREST", "LINEAR"}, "a filter") == 1;
            else
                texture.table.border =
                    static_cast<GlslTable::Border>(one_of(text, {"CLAMP", "REPEAT", "MIRROR"}, "a border"));
            if (texture.table.size.empty() || texture.table.size.size() > 3)
                throw UsageError("write: SIZE WIDTH [HEIGHT [DEPTH]]");
        }
        line = block.headers[0].line;
        if (!format)
            throw UsageError("this texture has no //!FORMAT line");
        std::size_t texels = 1;
        for (const int side : texture.table.size)
            texels *= side;
        texture.components = format->components();
        texture.texels = format->decode(block.body, texels);
        file_.textures.push_back(std::move(texture));
    }

    /// [ENUM] DEFINE, or [ENUM] [DYNAMIC | CONSTANT] TYPE. Returns whether it has ENUM.
    static bool read_parameter_type(ShaderParameter& parameter, std::string_view text) {
        std::string_view word = take_word(text);
        const bool has_choices = word == "ENUM";
        if (has_choices)
            word = take_word(text);
        if (word == "CONSTANT")
            parameter.kind = ShaderParameter::Kind::constant;
        if (word == "DEFINE")
            parameter.kind = ShaderParameter::Kind::define;
        parameter.type = word == "DEFINE"                          ? "int"
                         : word == "DYNAMIC" || word == "CONSTANT" ? take_word(text)
                                                                   : word;
        one_of(parameter.type + std::string(text), {"float", "int", "uint"}, "a type of parameter");
        return has_choices;
    }

    void read_parameter(const ShaderBlock& block) {
        ShaderParameter parameter{.line = line};
        Parameter& described = parameter.described;
        bool has_choices = false;
        for (const auto& [keyword, text, number] : block.headers) {
            line = number;
            one_of(keyword, {"PARAM", "DESC", "TYPE", "MINIMUM", "MAXIMUM"}, "a keyword of a parameter");
            if (keyword == "PARAM")
                described.name = glsl_name(text);
            else if (keyword == "DESC")
                described.help = text;
            else if (keyword == "TYPE")
                has_choices = read_parameter_type(parameter, text);
            else
                (keyword == "MINIMUM" ? parameter.minimum : parameter.maximum) = shader_number(text);
        }
        line = parameter.line;
        if (file_.parameter(described.name))
            throw UsageError("the parameter '{}' is declared twice", described.name);
        std::string_view body = trimmed(block.body);
        if (parameter.type.empty() || body.empty())
            throw UsageError("a parameter needs a //!TYPE line, and then its default on a line of its own");

        described.type = parameter.type;
        if (has_choices) {
            for (std::string_view word; !(word = take_word(body)).empty();)
                described.choices.push_back(glsl_name(word));
            described.kind = Parameter::Kind::choice;
            described.type = fmt::to_string(fmt::join(described.choices, "|"));
            described.default_value = described.choices.at(0);
            parameter.minimum = parameter.maximum = std::nullopt;
        } else {
            described.rounds_down = parameter.type != "float";
            described.kind = described.rounds_down ? Parameter::Kind::integer : Parameter::Kind::number;
            if (parameter.minimum && parameter.maximum)
                described.range = {*parameter.minimum, *parameter.maximum};
            static_cast<void>(described.numbers(*(described.default_value = take_word(body))));
        }
        file_.parameters.push_back(std::move(parameter));
    }

    ShaderFile& file_;
};

} // namespace

ShaderFile::ShaderFile(const std::string& name, std::string_view text) {
    if (text.find("//!HOOK") == std::string_view::npos && text.find("mainImage") != std::string_view::npos) {
        is_shadertoy = true;
        passes.push_back({.line = 1,
                          .hooks = {"MAIN"},
                          .binds = {{"HOOKED", 1}},
                          .size = {{{Rpn("OUTPUT.w")}, {Rpn("OUTPUT.h")}}},
                          .code = {std::string(text), 1}});
        return;
    }
    ShaderReader reader(*this);
    try {
        for (const ShaderBlock& block : shader_blocks(text))
            reader.read(block);
        reader.check_expressions();
    } catch (const UsageError& error) {
        throw UsageError("{}:{}: {}", name, reader.line, error.what());
    }
    if (passes.empty())
        throw UsageError("{} holds no //!HOOK line, as mpv's shaders do, and no mainImage, as Shadertoy's do",
                         name);
}

bool ShaderFile::hooks(std::string_view stage) const {
    return std::ranges::any_of(
        passes, [&](const ShaderPass& pass) { return std::ranges::count(pass.hooks, stage) > 0; });
}

const ShaderParameter* ShaderFile::parameter(std::string_view name) const {
    const auto found =
        std::ranges::find_if(parameters, [&](const auto& one) { return one.described.name == name; });
    return found == parameters.end() ? nullptr : &*found;
}

bool is_shader_name(std::string_view name) {
    const std::string lower = lower_case(name);
    return lower.ends_with(".glsl") || lower.ends_with(".hook");
}

} // namespace pixelmill
