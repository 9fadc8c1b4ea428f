// A user's kernel is native code that may crash or never end, so it first runs in a child process:
// the engine's `trial_command`.
//
// The trial uses small frames, and values that are right for the real picture may not fit those. A filter
// that fails on them, and passes on a frame that suits its values, is tried again on each size that it really
// gets.
#pragma once

#include "filter/check/inspection.hpp"

namespace pixelmill {

/// What a trial needs to know. The process that starts one need not have opened the device.
struct TrialDevice {
    TrialDevice(DeviceChoice chosen, std::string engine_identity, std::vector<std::string> trial_command)
        : choice(std::move(chosen)), identity(std::move(engine_identity)), command(std::move(trial_command)) {
    }
    TrialDevice(const Engine& engine); // NOLINT(google-explicit-constructor): an engine is such a device.

    DeviceChoice choice;
    std::string identity;
    std::vector<std::string> command;
};

/// Tries one filter in a child process.
Findings try_filter(const TrialDevice& device, const Filter& filter);

/// The same, unless the findings are cached.
Findings findings_on(const TrialDevice& device, const Filter& filter);

/// The same, but it logs warnings, and throws UsageError for a kernel that must not run. A built-in passes.
Findings require_passed_trial(const TrialDevice& device, const Filter& filter);

/// As `require_compiles`.
void require_compiles_in_child(const TrialDevice& device, const Filter& filter);

/// Throws UsageError if there are faults.
void require_no_faults(const Filter& filter, const Findings& findings);

/// The same, and tells the engine the findings. If they depend on the size, it has the engine try the
/// filter on each size before it plans for it.
void require_no_faults(const Engine& engine, const Filter& filter, const Findings& findings);

/// Tries each user's kernel of the chain, unless its findings are cached, and logs warnings.
/// Throws UsageError, with the cause and what to do, for a kernel that must not run.
void validate_kernels(const Engine& engine, const Chain& chain);

/// The child's side: takes its standard input, and returns what it must print.
std::string answer_trial(const std::string& input, const PictureLoader& load_picture);

} // namespace pixelmill
