#pragma once

#include "av/input/input.hpp"
#include "av/output/output.hpp"
#include "compute/device_choice.hpp"
#include "core/machine.hpp"
#include "filter/filter.hpp"
#include "jobs/results_file.hpp"

#include <nlohmann/json_fwd.hpp>

namespace pixelmill {

/// One of `count` runs that share out the work.
struct Shard {
    std::size_t number = 0;
    std::size_t count = 1;

    [[nodiscard]] bool has(std::size_t item) const { return item % count == number; }
    bool operator==(const Shard&) const = default;
};

/// One input, filtered into one output. `run`, batches and watched folders all describe their work by it.
///
/// A new setting, here or in the options of the input or output, needs one line in job.cpp. That makes it
/// part of the job's JSON and of its fingerprint.
struct Job {
    InputOptions input;
    OutputOptions output;
    ResultsOptions results;
    Chain chain;
    std::optional<double> fps;
    std::optional<int> jobs;    ///< Segments at once. Nothing to suit the machine.
    std::optional<Shard> shard; ///< Encode only these segments, and leave the joining to another run.
    DeviceChoice device;
    /// The input may be an upload that has paused, so an output made from its first part may be replaced.
    bool input_may_grow = false;
    int cores = usable_cores(); ///< Of the machine that runs the job, so it is not in the JSON.

    /// No picture is then converted or downloaded.
    [[nodiscard]] bool wants_only_results() const { return results.wanted() && output.location == "null"; }
};

/// Values that are at their default are left out.
void to_json(nlohmann::json& json, const Job& job);
/// Reads the filters' files. Throws UsageError.
void from_json(const nlohmann::json& json, Job& job);

} // namespace pixelmill
