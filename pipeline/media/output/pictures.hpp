#pragma once

#include "media/output.hpp"

namespace pixelmill {

/// Writes the first frame as a picture file, or every frame if the name has a place for a number.
std::unique_ptr<Sink> open_pictures(OutputOptions options, const SourceInfo& source);

} // namespace pixelmill
