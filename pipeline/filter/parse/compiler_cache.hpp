// Asks pixelmill-compiler, unless its answer is cached on disk. The keys name neither the machine nor a path,
// so a filled cache can be carried to a machine that lacks the program.
#pragma once

#include "compiler/helper.hpp"
#include "filter/parse/source_text.hpp"

namespace pixelmill {

/// As `run_compiler`.
std::optional<std::string> ask_compiler(const CompilerTask& task, const std::string& input);

/// The text for `parse_outline`. Throws UsageError if the code is too complex, and Error if the program
/// fails.
std::string outline_text_of(const SourceText& source);

} // namespace pixelmill
