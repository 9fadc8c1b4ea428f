#pragma once

#include "daemon/supervisor/live_stream.hpp"

#include <nlohmann/json_fwd.hpp>

namespace pixelmill {

/// What anyone who may look is told about a stream.
nlohmann::json describe_stream(const StreamStatus& status);

/// Each filter with its parameters and their values.
nlohmann::json describe_chain(const LoadedStream& loaded);

} // namespace pixelmill
