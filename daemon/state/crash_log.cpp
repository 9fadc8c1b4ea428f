#include "daemon/state/crash_log.hpp"

#include "config/field.hpp"
#include "daemon/state/state_file.hpp"

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

namespace pixelmill {

CrashLog::CrashLog(const std::filesystem::path& folder)
    : report_(folder / "report.json"), verdicts_file_(folder / "verdicts.json") {
    make_private_folder(folder);
    if (!exists(verdicts_file_))
        return;
    const nlohmann::json stored = load_state(verdicts_file_);
    for (const auto& [stream, verdict] : Field(stored).at("streams").entries())
        verdicts_[stream] = {.fingerprint = verdict.at("fingerprint").text(),
                             .disabled = verdict.at("disabled").boolean(),
                             .certain = verdict.at("certain").boolean()};
}

void CrashLog::accuse(const std::vector<Suspect>& suspects) const {
    auto list = nlohmann::json::array();
    for (const Suspect& suspect : suspects)
        list.push_back({{"stream", suspect.stream}, {"fingerprint", suspect.fingerprint}});
    store_state(report_, {{"suspects", list}});
}

void CrashLog::withdraw() const {
    erase_state(report_);
}

void CrashLog::settle(const std::vector<Suspect>& everyone) {
    if (!exists(report_))
        return;
    std::vector<Suspect> suspects = everyone;
    if (file_size(report_) > 0) {
        suspects.clear();
        const nlohmann::json stored = load_state(report_);
        for (const Field& suspect : Field(stored).at("suspects").items())
            suspects.push_back({suspect.at("stream").text(), suspect.at("fingerprint").text()});
    }
    std::erase_if(suspects, [&](const Suspect& suspect) { return disables(suspect); });
    try {
        if (!suspects.empty())
            blame(std::move(suspects));
        withdraw();
    } catch (const Error& error) { // The verdict holds for this process, and the report stays for the next.
        spdlog::warn("{}", error.what());
    }
}

void CrashLog::blame(std::vector<Suspect> suspects) {
    for (auto& [stream, verdict] : verdicts_)
        verdict.disabled = verdict.certain;

    std::stable_partition(suspects.begin(), suspects.end(),
                          [&](const Suspect& suspect) { return !verdict_on(suspect); });
    const Suspect& blamed = suspects.front();
    const bool certain = suspects.size() == 1 || verdict_on(blamed) != nullptr;
    verdicts_[blamed.stream] = {.fingerprint = blamed.fingerprint, .certain = certain};
    store();
}

bool CrashLog::disables(const Suspect& suspect) const {
    const Verdict* verdict = verdict_on(suspect);
    return verdict && verdict->disabled;
}

void CrashLog::pardon(const std::string& stream) {
    if (verdicts_.erase(stream) > 0)
        store();
}

const CrashLog::Verdict* CrashLog::verdict_on(const Suspect& suspect) const {
    const auto found = verdicts_.find(suspect.stream);
    const bool applies = found != verdicts_.end() && found->second.fingerprint == suspect.fingerprint;
    return applies ? &found->second : nullptr;
}

void CrashLog::store() const {
    auto streams = nlohmann::json::object();
    for (const auto& [stream, verdict] : verdicts_)
        streams[stream] = {{"fingerprint", verdict.fingerprint},
                           {"disabled", verdict.disabled},
                           {"certain", verdict.certain}};
    store_state(verdicts_file_, {{"streams", streams}});
}

} // namespace pixelmill
