#pragma once

#include "jobs/run_job.hpp"

#include <future>

namespace pixelmill {

/// Opens a job's device in the background, since a driver takes as long to start as an input to open.
class JobEngine {
public:
    /// See Engine for `trial_command`.
    JobEngine(const Job& job, const std::vector<std::string>& trial_command);
    JobEngine(const JobEngine&) = delete;
    JobEngine& operator=(const JobEngine&) = delete;

    /// Its first call also tries the users' kernels of the chain.
    [[nodiscard]] EngineAccess access() const;
    /// Empty if the engine was never needed.
    [[nodiscard]] const std::string& device_name() const { return device_name_; }

private:
    std::shared_future<std::unique_ptr<Engine>> engine_;
    std::string device_name_;
};

} // namespace pixelmill
