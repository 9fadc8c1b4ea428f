#pragma once

#include "daemon/workers/worker_outputs.hpp"

namespace pixelmill {

/// In a worker: has the supervisor connect to a URL or a stream, and yields the frames, which are "no signal"
/// while that is down. `options` are for the decoder. The rest must outlive the source. Throws Error.
std::unique_ptr<Source> open_worker_side_input(const SideInputAddress& address, InputOptions options,
                                               const WorkerOutputs& supervisor, GenerationTable& generations,
                                               Links& links);

} // namespace pixelmill
