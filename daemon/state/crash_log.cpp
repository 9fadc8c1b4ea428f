#include "daemon/state/crash_log.hpp"

#include "config/field.hpp"
#include "daemon/state/state_file.hpp"

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

namespace pixelmill {

CrashLog::CrashLog(const std::filesystem::path& folder) : file_(folder / "verdicts.json") {
    make_private_folder(folder);
    if (!exists(file_))
        return;
    const nlohmann::json stored = load_state(file_);
    for (const auto& [stream, entry] : Field(stored).at("streams").entries())
        if (entry.at("disabled").boolean())
            entries_[stream] = {
                .fingerprint = entry.at("fingerprint").text(),
                .input = entry.text_at("input"),
                .failure = entry.text_at("failure", "the daemon crashed or hung while its kernel ran")};
}

std::optional<std::string> CrashLog::verdict_on(const Suspect& suspect) const {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(suspect.stream);
    if (found == entries_.end())
        return std::nullopt;
    const Entry& entry = found->second;
    const bool applies =
        entry.fingerprint == suspect.fingerprint && (entry.input.empty() || entry.input == suspect.input);
    return applies ? std::optional(entry.failure) : std::nullopt;
}

void CrashLog::disable(const Suspect& suspect, const std::string& failure) try {
    const std::scoped_lock lock(mutex_);
    entries_[suspect.stream] = {suspect.fingerprint, suspect.input, failure};
    store(entries_);
} catch (const Error& error) {
    spdlog::warn("{}", error.what());
}

void CrashLog::enable(const std::string& stream) {
    const std::scoped_lock lock(mutex_);
    if (Entries others = entries_; others.erase(stream) > 0)
        store(others);
    entries_.erase(stream);
}

void CrashLog::store(const Entries& entries) const {
    auto streams = nlohmann::json::object();
    for (const auto& [stream, entry] : entries)
        streams[stream] = {{"fingerprint", entry.fingerprint},
                           {"input", entry.input},
                           {"failure", entry.failure},
                           {"disabled", true}};
    store_state(file_, {{"streams", streams}});
}

} // namespace pixelmill
