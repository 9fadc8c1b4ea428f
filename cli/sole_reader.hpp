#pragma once

#include "av/output/output.hpp"

namespace pixelmill {

/// For `run --listen`: waits for one reader at `address`, puts its connection in the place of standard
/// output, and returns `options` pointed there. Throws Error, also after `stop`.
OutputOptions output_to_reader(const std::string& address, OutputOptions options,
                               const std::stop_token& stop);

} // namespace pixelmill
