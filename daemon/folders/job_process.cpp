#include "daemon/folders/job_process.hpp"

#include "core/json.hpp"
#include "core/process.hpp"
#include "core/waiting.hpp"
#include "daemon/supervisor/this_process.hpp"
#include "jobs/run_job.hpp"

#include <csignal>
#include <cstring>
#include <iostream>

namespace pixelmill {
namespace {

constexpr Time job_check_interval = std::chrono::milliseconds(100);

/// Ends the process without running destructors, which would wait for a kernel that hangs.
[[noreturn]] void exit_with_answer(const nlohmann::json& answer) {
    const std::string text = json_text(answer);
    std::_Exit(write(claim_standard_output(), text.data(), text.size()) == std::ssize(text) ? 0 : 1);
}

[[noreturn]] void run_and_answer(const Job& job, Time kernel_timeout) {
    JobEngine engine(job, own_trial_command());
    Progress progress;
    auto run =
        std::async(std::launch::async, [&] { return run_unless_done(engine.access(), job, progress, {}); });
    while (run.wait_for(job_check_interval) != std::future_status::ready)
        if (const auto since = progress.totals().streams.on_device_since;
            since && Clock::now() - *since > kernel_timeout)
            exit_with_answer(
                {{"error", fmt::format("{}: the filters have not finished a frame in {:g} s. Look for a "
                                       "loop that never ends, or raise the folder's timeout_seconds",
                                       job.input.location, to_seconds(kernel_timeout))}});
    exit_with_answer({{"record", run.get().record}});
}

} // namespace

std::optional<JobRecord> run_in_child(const Job& job, Time kernel_timeout, const std::stop_token& stop,
                                      const std::function<void()>& while_waiting) {
    Process child({this_program, "--quiet", "job"}, {},
                  exact_json_text({{"job", job}, {"kernel_timeout", to_seconds(kernel_timeout)}}));
    // Kill the child at once, in the thread that requests the stop: the folder's new settings may hold a mask
    // that this job lacks.
    const std::stop_callback kill(stop, [&] { child.send(SIGKILL); });
    std::optional<Process::Exit> exit;
    while (!(exit = child.wait(job_check_interval)))
        while_waiting();

    const auto answer = nlohmann::json::parse(child.output(), nullptr, false);
    if (answer.contains("record"))
        return answer["record"].get<JobRecord>();
    if (stop.stop_requested())
        return std::nullopt;
    if (answer.contains("error"))
        throw Error("{}", answer["error"].get<std::string>());
    throw Error("{}: the process that filtered it has died: {}", job.input.location,
                exit->signal ? strsignal(exit->signal) : fmt::format("status {}", exit->status));
}

void answer_job() {
    claim_standard_output(); // Kernels may print.
    try {
        const nlohmann::json request = parse_exact_json(std::cin);
        run_and_answer(request.at("job"), from_seconds(request.at("kernel_timeout")));
    } catch (const OutputTaken& error) {
        exit_with_answer({{"error", fmt::format("{}; set overwrite = true to replace it", error.what())}});
    } catch (const std::exception& error) {
        exit_with_answer({{"error", error.what()}});
    }
}

} // namespace pixelmill
