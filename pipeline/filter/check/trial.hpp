// A user's kernel is native code that may crash or never end, so it first runs in a child process:
// the engine's `trial_command`.
//
// The trial uses small frames, and values that are right for the real picture may not fit those. A filter
// that fails on them, and passes on a frame that suits its values, is tried again on each size that it really
// gets.
#pragma once

#include "filter/check/inspection.hpp"

namespace pixelmill {

/// Tries one filter in a child process.
Findings try_filter(const Engine& engine, const Filter& filter);

/// The same, unless the findings are cached.
Findings findings_on(const Engine& engine, const Filter& filter);

/// Throws UsageError if there are faults. If the findings depend on the size, it has the engine try the
/// filter on each size before it plans for it.
void require_no_faults(const Engine& engine, const Filter& filter, const Findings& findings);

/// Tries each user's kernel of the chain, unless its findings are cached, and logs warnings.
/// Throws UsageError, with the cause and what to do, for a kernel that must not run.
void validate_kernels(const Engine& engine, const Chain& chain);

/// The child's side: takes its standard input, and returns what it must print.
std::string answer_trial(const std::string& input, const PictureLoader& load_picture);

} // namespace pixelmill
