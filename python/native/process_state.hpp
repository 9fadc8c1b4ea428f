// What the module keeps for the whole process: the engines, and the messages on their way to `logging`.
#pragma once

#include "filter/engine.hpp"

#include <spdlog/common.h>

#include <optional>
#include <string>

namespace pixelmill::python {

/// Whether this process was forked from one that had used the pipeline. The threads of the OpenCL driver, the
/// codecs and the streams are then missing, and anything that waited for them would hang.
bool is_unusable_fork();

/// Throws Error in such a process.
void require_usable_process();

/// One engine serves all work on a device. It is never closed, so frames may outlive everything else.
/// Thread-safe. Throws Error.
Engine& engine_for(DeviceChoice choice);

struct LogMessage {
    spdlog::level::level_enum level;
    std::string text;
};

/// From now on the pipeline's messages wait for `next_log_message`. So its threads never take the GIL, and
/// cannot deadlock with a Python thread that waits for them, or run into the end of the interpreter.
void collect_log();
std::optional<LogMessage> next_log_message();

} // namespace pixelmill::python
