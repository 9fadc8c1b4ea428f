#pragma once

#include <nlohmann/json.hpp>

namespace pixelmill {

/// On one line, unless it is indented. Paths and messages may hold bytes that are not UTF-8: they are
/// replaced.
inline std::string json_text(const nlohmann::json& value, int indent = -1) {
    return value.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// Loses no byte: a string that is not UTF-8 is written as {"$bytes": [...]}, which `parse_exact_json` reads
/// back.
inline std::string exact_json_text(nlohmann::json value) {
    const auto escape = [](const auto& self, nlohmann::json& part) -> void {
        if (part.is_structured())
            for (nlohmann::json& member : part)
                self(self, member);
        else if (const auto* text = part.get_ptr<const std::string*>();
                 text && nlohmann::json::parse(json_text(part)) != part)
            part = {{"$bytes", std::vector<std::uint8_t>(text->begin(), text->end())}};
    };
    escape(escape, value);
    return json_text(value);
}

inline nlohmann::json parse_exact_json(std::istream& input) {
    return nlohmann::json::parse(input, [](int, nlohmann::json::parse_event_t event, nlohmann::json& part) {
        if (event == nlohmann::json::parse_event_t::object_end && part.contains("$bytes")) {
            const auto bytes = part["$bytes"].get<std::vector<std::uint8_t>>();
            part = std::string(bytes.begin(), bytes.end());
        }
        return true;
    });
}

} // namespace pixelmill
