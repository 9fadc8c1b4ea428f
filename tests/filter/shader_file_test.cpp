// The `//!` lines of a shader.
#include "filter/shader/glsl_source.hpp"
#include "filter/shader/shader_setup.hpp"
#include "tests/filter/mutations.hpp"

namespace pixelmill::test {
namespace {

const std::string described_shader = R"(A licence.
//!PARAM gain
//!DESC How bright
//!TYPE DYNAMIC float
//!MINIMUM 0
//!MAXIMUM 4
1.5

//!PARAM mode
//!TYPE ENUM int
SOFT
HARD

//!TEXTURE CURVE
//!SIZE 2 1
//!FORMAT rg16s
//!FILTER LINEAR
//!BORDER REPEAT
0080ff7f
00000040

//!HOOK LUMA
//!HOOK RGB
//!BIND HOOKED
//!BIND CURVE
//!SAVE HALF
//!WIDTH HOOKED.w 2 /
//!HEIGHT HOOKED.height 3 % 1 +
//!WHEN gain 0 > mode HARD = ! *
//!COMPONENTS 1
vec4 hook() { return vec4(gain); }

//!DESC The second
//!HOOK LUMA
//!BIND HALF
//!OFFSET -0.5 1
//!COMPUTE 32 16 16 8
void hook() {}

//!HOOK CHROMA
//!BIND HOOKED
//!WIDTH LUMA.w
//!OFFSET ALIGN
vec4 hook() { return vec4(0); }
)";

Filter shader_from(const std::string& text) {
    return {"a.glsl", std::make_shared<FilterFile>(SourceText::from_text("a.glsl", text), false)};
}

} // namespace

TEST_CASE("a shader's parameters are those of its filter") {
    const Filter filter = shader_from(described_shader);
    const Parameter& gain = *filter.file().parameter("gain");
    CHECK(gain.help == "How bright");
    CHECK(gain.range.value().high == 4);
    CHECK(filter.number("gain") == 1.5);
    CHECK(filter.with("mode", "HARD").number("mode") == 1);
    CHECK_THROWS_WITH(filter.with("gain", "5"), Contains("outside the range"));
    CHECK_THROWS_WITH(filter.with("gian", "1"), Contains("did you mean 'gain'"));
}

TEST_CASE("a wrong or unsupported `//!` line of a shader is refused with its number") {
    const auto [text, message] = GENERATE(table<std::string, std::string>({
        {"//!HOOK LUMMA", "a.glsl:2: 'LUMMA' is not a stage; did you mean 'LUMA'?"},
        {"//!HOOK MAIN\n//!WIDHT 3", "a.glsl:3: 'WIDHT' is not a keyword of a pass"},
        {"//!HOOK MAIN\n//!WIDTH 2 *", "a.glsl:3: '*' lacks an operand"},
        {"//!HOOK MAIN\n//!WHEN gain 0 >", "a.glsl:3: 'gain' is not a number, a parameter"},
        {"//!HOOK MAIN\n//!BIND a;b", "a.glsl:3: 'a;b' is not a name"},
        {"//!HOOK MAIN\n//!COMPUTE 64 64", "a.glsl:3: a work-group may have at most 1024"},
        {"//!HOOK MAIN\n#include \"other.h\"", "a.glsl:3: #include is not supported"},
        {"//!DESC alone", "a.glsl:2: this pass has no //!HOOK"},
        {"//!BUFFER state", "a.glsl:2: //!BUFFER is not supported"},
        {"//!TEXTURE T\n//!STORAGE", "a.glsl:3: //!STORAGE is not supported"},
        {"//!TEXTURE T\n//!FORMAT r32i", "a.glsl:3: the format 'r32i' is not supported"},
        {"//!TEXTURE T\n//!SIZE 65536 65536 65536\n//!FORMAT r8\n00",
         "a.glsl:2: the texture has 2 hexadecimal digits"},
        {"void main() {}", "holds no //!HOOK line"},
    }));
    CHECK_THROWS_WITH(shader_from('\n' + text), Contains(message));
}

TEST_CASE("any shader is refused, or has passes that read only earlier pictures", "[fuzz]") {
    for_mutations({described_shader}, [](const std::string& text) {
        const VideoFormat input = VideoFormat{.size = {65, 33}}.stored_as(pixels::yuv420);
        const FilterSetup setup = set_up_filter(shader_from(text), {.input = input, .is_input_frame = true});
        return std::ranges::all_of(setup.shaders->steps, [&](const ShaderGraph::Step& step) {
            return std::ranges::all_of(
                glsl_source(*setup.shaders, step, Transfer::bt709).pass.textures,
                [&](const GlslTexture& texture) { return texture.picture < step.picture; });
        });
    });
}

} // namespace pixelmill::test
