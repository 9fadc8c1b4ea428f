#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pixelmill::glsl {

/// Compiles a shader to SPIR-V that has one function, with structured control flow and one return. Only
/// variables that are indexed at run time are left in memory. Throws Refusal.
std::vector<std::uint32_t> compile_to_spirv(const std::string& source, bool compute);

} // namespace pixelmill::glsl
