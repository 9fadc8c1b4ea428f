// Formats the API's status as tables for `ctl status`.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace pixelmill {

std::string daemon_as_text(const nlohmann::json& status);
std::string stream_as_text(const nlohmann::json& stream);
/// The answer to GET /api/stored-events.
std::string events_as_text(const nlohmann::json& events);
/// The answer to GET /api/streams/NAME/keys.
std::string keys_as_text(const nlohmann::json& keys);

} // namespace pixelmill
