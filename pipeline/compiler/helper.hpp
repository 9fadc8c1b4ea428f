// Runs the vectoriser. It is a program of its own, so that its LLVM never meets that of an OpenCL driver.
#pragma once

#include <string>
#include <string_view>

namespace pixelmill {

/// The helper program stops itself at these limits.
inline constexpr int vectoriser_cpu_seconds = 3;
inline constexpr int vectoriser_memory_mib = 1024;

/// Changes whenever the vectoriser's own source does. A result depends on this and on the kernel's source
/// alone.
std::string_view vectoriser_version();

/// Vectorises every kernel of an OpenCL C source, and returns the text for `parse_lane_kernels`.
/// Throws Error if the failure says nothing about the source, as when the program is not installed.
std::string run_vectoriser(const std::string& source);

} // namespace pixelmill
