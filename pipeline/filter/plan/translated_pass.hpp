#pragma once

#include "compiler/glsl_translation.hpp"
#include "filter/plan/plan_builder.hpp"

namespace pixelmill {

/// How one pass of a shader is run.
struct TranslatedLaunch {
    std::string name;
    Size size;  ///< Of its picture.
    Size block; ///< As in ShaderPass.
    Size threads;
    /// By the names in TranslatedKernel, except those for work-groups.
    std::map<std::string, Binding> arguments;
    bool vectorise = true;
};

/// The value of a `uint` argument.
Bytes word_argument(int number);

/// Adds the launches of a pass, and leaves the current picture as it is. Returns
/// PlanFacts::Step::vectorisation. Throws UsageError.
std::string add_translated_pass(PlanBuilder& builder, const TranslatedPass& pass, TranslatedLaunch launch);

} // namespace pixelmill
