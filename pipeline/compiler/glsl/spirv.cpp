#include "compiler/glsl/spirv.hpp"

#include "compiler/glsl/refusal.hpp"
#include "core/text.hpp"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>
#include <spirv-tools/optimizer.hpp>

#include <charconv>

namespace pixelmill::glsl {
namespace {

/// The first error of a log, which glslang writes as "ERROR: 0:LINE: TEXT". Later ones often follow from it.
Refusal first_error(std::string_view log) {
    constexpr std::string_view mark = "ERROR: ";
    for (std::string_view entry : split(log, '\n')) {
        if (!entry.starts_with(mark))
            continue;
        entry.remove_prefix(mark.size());
        int line = 0;
        if (entry.starts_with("0:"))
            std::from_chars(entry.data() + 2, entry.data() + entry.size(), line);
        if (line > 0)
            take_word(entry);
        return {std::string(trimmed(entry)), line};
    }
    return {std::string(trimmed(log))};
}

std::vector<std::uint32_t> simplified(std::vector<std::uint32_t> words) {
    spvtools::Optimizer optimiser(SPV_ENV_VULKAN_1_1);
    std::string message;
    optimiser.SetMessageConsumer(
        [&](spv_message_level_t, const char*, const spv_position_t&, const char* text) { message = text; });
    optimiser.RegisterPassesFromFlags({"--eliminate-dead-functions", "--eliminate-dead-branches",
                                       "--merge-return", "--inline-entry-points-exhaustive",
                                       "--eliminate-dead-functions", "--private-to-local",
                                       "--scalar-replacement=0", "--convert-local-access-chains",
                                       "--eliminate-dead-code-aggressive", "--ssa-rewrite"});
    spvtools::OptimizerOptions options;
    options.set_run_validator(false);
    if (!optimiser.Run(words.data(), words.size(), &words, options))
        throw Refusal{"SPIRV-Tools cannot simplify it: " + message};
    return words;
}

} // namespace

std::vector<std::uint32_t> compile_to_spirv(const std::string& source, bool compute) {
    [[maybe_unused]] static const bool initialised = glslang::InitializeProcess();
    const EShLanguage stage = compute ? EShLangCompute : EShLangFragment;
    const auto rules = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);
    const char* text = source.c_str();

    glslang::TShader shader(stage);
    shader.setStrings(&text, 1);
    shader.setEnvInput(glslang::EShSourceGlsl, stage, glslang::EShClientVulkan, 100);
    shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_1);
    shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_3);
    if (!shader.parse(GetDefaultResources(), 450, false, rules))
        throw first_error(shader.getInfoLog());
    glslang::TProgram program;
    program.addShader(&shader);
    if (!program.link(rules))
        throw first_error(program.getInfoLog());

    std::vector<std::uint32_t> words;
    glslang::SpvOptions options;
    options.generateDebugInfo = true; // For the lines.
    glslang::GlslangToSpv(*program.getIntermediate(stage), words, &options);
    return simplified(std::move(words));
}

} // namespace pixelmill::glsl
