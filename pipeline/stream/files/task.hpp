#pragma once

#include "core/machine.hpp"
#include "media/input.hpp"
#include "media/output.hpp"
#include "stream/files/tally.hpp"

namespace pixelmill {

/// One of `count` runs that share out the work.
struct Shard {
    std::size_t number = 0;
    std::size_t count = 1;

    [[nodiscard]] bool has(std::size_t item) const { return item % count == number; }
};

/// One input, filtered into one output.
struct Task {
    InputOptions input;
    OutputOptions output;
    Chain chain;
    std::optional<double> fps;
    std::optional<int> jobs;    ///< Segments at once. Nothing to suit the machine.
    std::optional<Shard> shard; ///< Encode only these segments, and leave the joining to another run.
    int cores = usable_cores();
};

/// Waits for the engine, so that its driver can start while an input is opened. Thread-safe.
using EngineAccess = std::function<Engine&()>;

/// Works in segments where that gives the same frames, and otherwise in one pass. `source` is `task.input`,
/// just opened. Throws Error, also for an input that breaks off, whose output is kept. For a live input,
/// `stop` is the end, and the output is finished.
Stream::Outcome run_task(const EngineAccess& engine, Task task, std::shared_ptr<Source> source, Tally& tally,
                         const std::stop_token& stop);

/// What the output is told of the input, once frames have been dropped to `fps`.
SourceInfo thinned(SourceInfo info, std::optional<double> fps);

} // namespace pixelmill
