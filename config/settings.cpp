#include "config/settings.hpp"

#include <cstdlib>

namespace pixelmill {
namespace {

std::optional<std::filesystem::path> folder_in(const char* variable) {
    const char* value = std::getenv(variable);
    if (!value || value[0] != '/')
        return std::nullopt;
    return value;
}

} // namespace

std::optional<std::string> InputSettings::parent() const {
    constexpr std::string_view prefix = "stream:";
    if (!location.starts_with(prefix))
        return std::nullopt;
    return location.substr(prefix.size());
}

std::optional<StreamSettings> entry_of(const StreamsByName& table, const std::string& name) {
    const auto found = table.find(name);
    return found == table.end() ? std::nullopt : std::optional(found->second);
}

std::filesystem::path default_runtime_folder() {
    if (const auto given = folder_in("RUNTIME_DIRECTORY"))
        return *given;
    if (const auto session = folder_in("XDG_RUNTIME_DIR"))
        return *session / "pixelmill";
    return default_state_folder();
}

std::filesystem::path default_state_folder() {
    if (const auto given = folder_in("STATE_DIRECTORY"))
        return *given;
    if (const auto state = folder_in("XDG_STATE_HOME"))
        return *state / "pixelmill";
    if (const auto home = folder_in("HOME"))
        return *home / ".local/state/pixelmill";
    return "/var/lib/pixelmill";
}

} // namespace pixelmill
