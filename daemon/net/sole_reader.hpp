#pragma once

#include <stop_token>
#include <string>

namespace pixelmill {

/// For `run --listen`: waits for one reader at `address`, and makes its connection the standard output.
/// Returns false after `stop`. Throws Error.
bool send_output_to_reader(const std::string& address, const std::stop_token& stop);

} // namespace pixelmill
