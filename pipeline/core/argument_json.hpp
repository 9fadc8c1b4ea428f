#pragma once

#include "core/argument.hpp"

#include <nlohmann/json.hpp>

namespace pixelmill {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Argument, name, type, space, writable, is_volatile)

} // namespace pixelmill
