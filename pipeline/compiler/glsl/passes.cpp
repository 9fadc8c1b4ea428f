#include "compiler/glsl/passes.hpp"

#include "compiler/glsl/kernel_writer.hpp"
#include "compiler/glsl/spirv.hpp"
#include "compiler/glsl/translator.hpp"

#include <bit>

namespace pixelmill::glsl {

GlslTranslation translate_passes(GlslRequest request) {
    GlslTranslation translation{.passes = std::vector<TranslatedPass>(request.passes.size())};
    std::map<std::size_t, Code> codes;
    for (std::size_t number = request.passes.size(); number-- > 0;) {
        const GlslPass& pass = request.passes[number];
        try {
            const Module module(compile_to_spirv(pass.source, pass.threads[0] > 0));
            const unsigned needed = request.needed.at(pass.picture);
            if (needed == 0)
                continue;
            const std::vector<unsigned> read =
                components_read(codes[number] = translate(module, pass, needed), pass);
            for (std::size_t texture = 0; texture < read.size(); ++texture)
                if (const int picture = pass.textures[texture].picture; picture >= 0)
                    request.needed.at(picture) |= read[texture];
        } catch (const Refusal& refusal) {
            translation.passes[number] = {.error = refusal.reason, .line = refusal.line};
        }
    }
    for (const unsigned needed : request.needed)
        translation.components.push_back(static_cast<int>(std::bit_width(needed)));
    for (const auto& [number, code] : codes)
        translation.passes[number] = write_kernels(code, request.passes[number], translation.components);
    return translation;
}

} // namespace pixelmill::glsl
