#pragma once

#include <nlohmann/json.hpp>

namespace pixelmill {

/// On one line, unless it is indented. Paths and messages may hold bytes that are not UTF-8: they are
/// replaced.
inline std::string json_text(const nlohmann::json& value, int indent = -1) {
    return value.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

} // namespace pixelmill
