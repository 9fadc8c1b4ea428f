#pragma once

#include "stream/stream.hpp"

#include <nlohmann/json_fwd.hpp>

namespace pixelmill {

/// What `run --report` writes. docs/performance.md explains its fields.
nlohmann::json make_report(const StreamStats& stats, const std::string& device, Time wall);

} // namespace pixelmill
