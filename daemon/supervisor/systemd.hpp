// What the daemon says to systemd. Outside a service, none of it has any effect.
#pragma once

#include "core/time.hpp"

#include <optional>
#include <string>

namespace pixelmill {

/// Sends lines such as READY=1; see sd_notify(3). Thread-safe.
void notify_systemd(const std::string& state);

/// The time within which systemd wants each WATCHDOG=1.
std::optional<Time> watchdog_period();

/// Gives log lines a priority if they go to the journal.
void format_log_for_service();

} // namespace pixelmill
