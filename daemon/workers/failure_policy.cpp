#include "daemon/workers/failure_policy.hpp"

namespace pixelmill {

FailurePolicy::Verdict FailurePolicy::judge(const Failure& failure, Clock::time_point now) {
    Verdict verdict;
    int failures = 0;
    for (const std::string& stream : failure.streams) {
        Record& record = records_[stream];
        if (record.kernels != failure.kernels || now - record.failed_at > memory)
            record = {.kernels = failure.kernels};
        record.failed_at = now;
        record.failures += failure.blames ? 1 : 0;
        failures = std::max(failures, record.failures);
        // After a fault the pause grows however long the worker has run.
        const bool again = failure.blames && record.failures > 1;
        verdict.pause = std::max(verdict.pause, record.backoff.after(again ? Time{} : failure.age));
    }
    if (!failure.blames || failures < 2)
        return verdict;

    if (failure.streams.size() == 1) {
        verdict.disable = true;
        // The others of these kernels are cleared, and share a worker again.
        std::erase_if(records_, [&](const auto& entry) { return entry.second.kernels == failure.kernels; });
    } else if (failure.may_split) {
        for (std::size_t i = 0; i < failure.streams.size(); ++i)
            records_[failure.streams[i]].part += i < failure.streams.size() / 2 ? 'a' : 'b';
    }
    return verdict;
}

std::string FailurePolicy::part_of(const std::string& stream, const std::string& kernels,
                                   Clock::time_point now) const {
    const auto found = records_.find(stream);
    if (found == records_.end() || found->second.kernels != kernels || now - found->second.failed_at > memory)
        return {};
    return found->second.part;
}

void FailurePolicy::forgive(const std::string& stream) {
    if (const auto found = records_.find(stream); found != records_.end())
        found->second.failures = 0;
}

} // namespace pixelmill
