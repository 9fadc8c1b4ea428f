#pragma once

#include "config/field.hpp"
#include "config/settings.hpp"

namespace pixelmill {

/// Reads the config's [mqtt], whose relative paths start at `folder`. Throws UsageError.
MqttSettings read_mqtt(const Field& table, const std::filesystem::path& folder);

} // namespace pixelmill
