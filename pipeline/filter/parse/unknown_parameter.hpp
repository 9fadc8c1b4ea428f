#pragma once

#include <string>
#include <vector>

namespace pixelmill {

/// Throws UsageError, with the nearest name or else all of them, unless `key` is among `known`.
void require_known_parameter(const std::string& key, const std::vector<std::string>& known);

} // namespace pixelmill
