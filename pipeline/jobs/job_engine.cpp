#include "jobs/job_engine.hpp"

#include "filter/check/trial.hpp"

#include <spdlog/spdlog.h>

namespace pixelmill {

JobEngine::JobEngine(const Job& job, const std::vector<std::string>& trial_command) {
    auto opening = std::async(std::launch::async, [device = job.device, trial_command] {
        return std::make_unique<Engine>(device, load_picture, trial_command);
    });
    engine_ =
        std::async(std::launch::deferred, [this, opening = std::move(opening), chain = job.chain]() mutable {
            std::unique_ptr<Engine> engine = opening.get();
            spdlog::info("filtering on {}", device_name_ = engine->device_name());
            validate_kernels(*engine, chain);
            return engine;
        });
}

EngineAccess JobEngine::access() const {
    return [this]() -> Engine& { return *engine_.get(); };
}

} // namespace pixelmill
