// PoCL holds up every running kernel while it generates code for a new one, for some hundred milliseconds. So
// a worker has child processes compile, and only loads what they leave in the cache. That also keeps the
// compiler out of its memory.
#pragma once

#include "filter/engine.hpp"

#include <filesystem>

namespace pixelmill {

/// An engine that has its programs built in child processes, if its device is a CPU. Throws Error.
std::unique_ptr<Engine> open_live_engine(const DeviceChoice& choice);

/// What the child process does. It prints the compiler's log if the source is wrong. Throws Error.
void build_program(const std::string& device, const std::filesystem::path& source);

} // namespace pixelmill
