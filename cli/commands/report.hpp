#pragma once

#include "jobs/progress.hpp"

#include <nlohmann/json_fwd.hpp>

namespace pixelmill {

/// What `run --report` writes. docs/performance.md explains its fields.
nlohmann::json make_report(const Totals& totals, const std::string& device, Time wall);

} // namespace pixelmill
