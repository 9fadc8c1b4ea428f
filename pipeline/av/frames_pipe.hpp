// `--input-format frames` and `--format frames`: the wire format in a pipe or a file.
#pragma once

#include "av/input/input.hpp"
#include "av/output/output.hpp"

namespace pixelmill {

/// Reads no further than the frame that it yields. The option `rate` is the nominal frame rate, which also
/// replaces times that do not increase. Throws Error.
std::unique_ptr<Source> open_frames_input(const InputOptions& options);

/// Each frame leaves at once. The option `pixels` is RGBA by default, but frames that came in this format go
/// back in their own pixels. Throws Error.
std::unique_ptr<Sink> open_frames_output(const OutputOptions& options, const SourceInfo& source);

} // namespace pixelmill
