#include "daemon/state/crash_log.hpp"

#include "config/field.hpp"
#include "daemon/state/state_file.hpp"

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

namespace pixelmill {

CrashLog::CrashLog(const std::filesystem::path& folder)
    : report_(folder / "report.json"), entries_file_(folder / "verdicts.json") {
    make_private_folder(folder);
    if (!exists(entries_file_))
        return;
    const nlohmann::json stored = load_state(entries_file_);
    for (const auto& [stream, entry] : Field(stored).at("streams").entries())
        entries_[stream] = {.fingerprint = entry.at("fingerprint").text(),
                            .disabled = entry.at("disabled").boolean(),
                            .certain = entry.at("certain").boolean()};
}

void CrashLog::write_report(const std::vector<Suspect>& suspects) const {
    auto list = nlohmann::json::array();
    for (const Suspect& suspect : suspects)
        list.push_back({{"stream", suspect.stream}, {"fingerprint", suspect.fingerprint}});
    store_state(report_, {{"suspects", list}});
}

void CrashLog::remove_report() const {
    erase_state(report_);
}

void CrashLog::process_report(const std::vector<Suspect>& all_streams) {
    if (!exists(report_))
        return;
    std::vector<Suspect> suspects = all_streams;
    if (file_size(report_) > 0) {
        suspects.clear();
        const nlohmann::json stored = load_state(report_);
        for (const Field& suspect : Field(stored).at("suspects").items())
            suspects.push_back({suspect.at("stream").text(), suspect.at("fingerprint").text()});
    }
    std::erase_if(suspects, [&](const Suspect& suspect) { return is_disabled(suspect); });
    try {
        if (!suspects.empty())
            disable_likeliest(std::move(suspects));
        remove_report();
    } catch (const Error& error) { // It is disabled in this process, and the report stays for the next.
        spdlog::warn("{}", error.what());
    }
}

void CrashLog::disable_likeliest(std::vector<Suspect> suspects) {
    for (auto& [stream, entry] : entries_)
        entry.disabled = entry.certain;

    std::stable_partition(suspects.begin(), suspects.end(),
                          [&](const Suspect& suspect) { return !entry_for(suspect); });
    const Suspect& chosen = suspects.front();
    const bool certain = suspects.size() == 1 || entry_for(chosen) != nullptr;
    entries_[chosen.stream] = {.fingerprint = chosen.fingerprint, .certain = certain};
    store(entries_);
}

bool CrashLog::is_disabled(const Suspect& suspect) const {
    const Entry* entry = entry_for(suspect);
    return entry && entry->disabled;
}

void CrashLog::enable(const std::string& stream) {
    if (Entries others = entries_; others.erase(stream) > 0)
        store(others);
    entries_.erase(stream);
}

const CrashLog::Entry* CrashLog::entry_for(const Suspect& suspect) const {
    const auto found = entries_.find(suspect.stream);
    const bool applies = found != entries_.end() && found->second.fingerprint == suspect.fingerprint;
    return applies ? &found->second : nullptr;
}

void CrashLog::store(const Entries& entries) const {
    auto streams = nlohmann::json::object();
    for (const auto& [stream, entry] : entries)
        streams[stream] = {
            {"fingerprint", entry.fingerprint}, {"disabled", entry.disabled}, {"certain", entry.certain}};
    store_state(entries_file_, {{"streams", streams}});
}

} // namespace pixelmill
