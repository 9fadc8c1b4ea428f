#pragma once

#include "av/output/output.hpp"

namespace pixelmill {

/// For `run --listen`: waits for one reader at `address`, and returns `options` changed to write to its
/// connection. Writes block, so the reader gets every frame. Throws Error, also after `stop`.
OutputOptions output_to_reader(const std::string& address, OutputOptions options,
                               const std::stop_token& stop);

} // namespace pixelmill
