// What the helper program needs to turn GLSL into OpenCL C, and what it answers. Both travel as JSON.
//
// The passes of a request read and write pictures of up to four float components. Such a picture is an
// emulated image of grey floats, in which the rows of the components take turns: component c of row y is row
// `y * components + c`. So one component of neighbouring pixels is one load.
//
// No size appears in a request, only which sizes are equal. The same kernels then serve every video.
#pragma once

#include <array>
#include <string>
#include <vector>

namespace pixelmill {

/// A texture whose texels are written in the shader's file. A kernel gets them as floats, texel after texel.
struct GlslTable {
    enum class Border { clamp, repeat, mirror };

    std::vector<int> size; ///< One, two or three sides.
    bool linear = false;
    Border border = Border::clamp;
};

/// The sampler whose `binding` is this texture's position in its pass.
struct GlslTexture {
    int picture = -1; ///< Its number, or -1 for `table`.
    GlslTable table;
    int components = 4; ///< Further ones read as 0, and a fourth as 1.
    /// For its width and its height: 0 if that equals the result's, and otherwise 1 more than the position of
    /// the first texture that has it.
    std::array<int, 2> same_size_as{};
    bool upside_down = false;
};

struct GlslPass {
    /// A whole fragment or compute shader. It writes its result to the only `image2D`, and has at most one
    /// uniform block.
    std::string source;
    std::array<int, 2> threads{}; ///< Of a compute shader's work-group. Zeros for a fragment shader.
    std::vector<GlslTexture> textures;
    int picture = 0; ///< The number of its result.
};

struct GlslRequest {
    std::vector<GlslPass> passes;
    std::vector<unsigned> needed; ///< For each picture, a bit for each component that is read afterwards.
};

/// A kernel of this name, for use after kernels/prelude/image_buffers.cl and shader.cl.
inline constexpr const char* translated_kernel_name = "shader_pass";

struct TranslatedKernel {
    std::string code;
    /// Each is `result`, `textureN`, `widthN` or `heightN` as in `same_size_as`, `valueN` for the Nth number
    /// of the uniform block, `groups_across`, `groups_down` or `shared_memory`.
    std::vector<std::string> arguments;
};

struct TranslatedPass {
    /// It has a work item for each pixel or thread. No code if nothing reads its result.
    TranslatedKernel kernel;
    int shared_words = 0; ///< Of each work-group. If there are any, groups must have the shader's size.
    /// If possible, the same work as kernels that run one after another, and so need no barriers. The shared
    /// memory of all groups is then one buffer of zeros, and the range has the groups one below the other.
    std::vector<TranslatedKernel> phases;

    std::string error;
    int line = 0; ///< Of the error, as the source's #line directives count.
};

struct GlslTranslation {
    std::vector<TranslatedPass> passes;
    std::vector<int> components; ///< For each picture, how many must be stored. 0 if it is never read.
};

std::string to_json_text(const GlslRequest& request);
std::string to_json_text(const GlslTranslation& translation);
GlslRequest parse_glsl_request(const std::string& json);
GlslTranslation parse_glsl_translation(const std::string& json);

} // namespace pixelmill
