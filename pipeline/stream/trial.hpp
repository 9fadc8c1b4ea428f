// A user's kernel is native code that may crash or never end, so it first runs in a child process:
// this program again, as `PROGRAM trial REQUEST`.
#pragma once

#include "filter/inspection.hpp"

namespace pixelmill {

/// Tries one filter in a child process.
Findings try_filter(const Engine& engine, const Filter& filter);

/// Tries each user's kernel of the chain, unless its verdict is cached, and logs warnings.
/// Throws UsageError, with the cause and the cure, for a kernel that must not run.
void require_sound(const Engine& engine, const Chain& chain);

/// Throws UsageError if there are faults.
void require_no_faults(const Filter& filter, const Findings& findings);

/// The child's side: returns what it must print.
std::string answer_trial(const std::string& request);

} // namespace pixelmill
