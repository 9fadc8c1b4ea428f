// Runs pixelmill-compiler. It is a program of its own, so that its LLVM never meets that of an OpenCL driver.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace pixelmill {

/// Something that the helper program does. It reads the input from its standard input, and prints JSON.
struct CompilerTask {
    std::string_view name; ///< The program's argument.
    int cpu_seconds = 0;   ///< The program stops itself at this limit, and at `compiler_memory_mib`.
};

/// Takes the prelude of the short form, `outline_separator`, and a filter's code. Gives the text for
/// `parse_outline`.
inline constexpr CompilerTask outline_task{"outline", 10};
inline constexpr std::string_view outline_separator = "#pragma end_of_prelude\n";
/// Takes OpenCL C, and vectorises every kernel. Gives the text for `parse_lane_kernels`.
inline constexpr CompilerTask vectorise_task{"vectorise", 3};
/// Takes a GlslRequest, and gives a GlslTranslation.
inline constexpr CompilerTask translate_task{"translate", 60};

inline constexpr int compiler_memory_mib = 1024;

/// Changes whenever the helper program's own source does. An answer depends on this and on the input alone.
std::string_view compiler_version();

/// Returns nothing if the input is too much for the task's limits. Throws Error if the failure says nothing
/// about the input, as when the program is not installed.
std::optional<std::string> run_compiler(const CompilerTask& task, const std::string& input);

} // namespace pixelmill
