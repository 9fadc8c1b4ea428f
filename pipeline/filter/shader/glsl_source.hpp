#pragma once

#include "core/frame.hpp"
#include "filter/shader/shader_graph.hpp"

#include <variant>

namespace pixelmill {

/// A step as the helper program takes it, and the values of its uniform block.
struct StepSource {
    using Number = std::variant<Bytes, std::function<Bytes(const FrameProperties&)>>;

    GlslPass pass;
    std::vector<Number> values;
};

/// Surrounds a pass's code with what mpv or Shadertoy would declare for it. Throws UsageError.
StepSource glsl_source(const ShaderGraph& graph, const ShaderGraph::Step& step, Transfer transfer);

} // namespace pixelmill
