// What `run` shows while it works, and what it reports afterwards.
#pragma once

#include "jobs/progress.hpp"

#include <nlohmann/json_fwd.hpp>

#include <thread>

namespace pixelmill {

/// Until the returned thread is destroyed, it shows a bar on a terminal, or else logs a line now and then.
[[nodiscard]] std::jthread show_progress(std::function<Totals()> totals);

/// What `run --report` writes. docs/performance.md explains its fields.
nlohmann::json make_report(const Totals& totals, const std::string& device, Time wall);

} // namespace pixelmill
