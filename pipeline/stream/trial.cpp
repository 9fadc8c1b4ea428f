#include "stream/trial.hpp"

#include "compute/disk_cache.hpp"
#include "core/error.hpp"
#include "core/json.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "filter/file/filter_file.hpp"
#include "media/input.hpp"

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include <csignal>
#include <cstring>
#include <sys/resource.h>
#include <unistd.h>

namespace pixelmill {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Findings, faults, unwritten, warnings)

namespace {

constexpr unsigned running_limit_seconds = 10;
constexpr auto building_limit = std::chrono::minutes(2);

std::size_t code_hash(const Filter& filter) {
    return std::hash<std::string>()(filter.file().source.code);
}

/// JSON strings hold only UTF-8, and paths hold any bytes.
std::vector<char> as_bytes(std::string_view text) {
    return {text.begin(), text.end()};
}

std::string from_bytes(const std::vector<char>& bytes) {
    return {bytes.begin(), bytes.end()};
}

std::string explain_death(const std::optional<Process::Exit>& exit, const Process& child) {
    if (!exit)
        return "the driver did not finish building the kernel within two minutes; make it smaller, or unroll "
               "less";
    if (exit->signal == SIGALRM)
        return fmt::format(
            "the kernel did not finish small frames within the time limit of {} s. Look for a loop "
            "whose condition never fails, such as a uchar counter that wraps before its bound, and "
            "for a barrier that only some work items reach.",
            running_limit_seconds);
    const std::string errors = child.errors();
    constexpr std::size_t shown = 500;
    if (exit->signal == SIGSEGV || exit->signal == SIGBUS)
        return "the kernel crashed, by reading or writing far out of bounds. Check each index against the "
               "size of its buffer or array, and keep private arrays small.";
    return fmt::format(
        "the trial of the kernel ended early ({}): {}",
        exit->signal ? strsignal(exit->signal) : fmt::format("status {}", exit->status),
        trimmed(std::string_view(errors).substr(errors.size() - std::min(errors.size(), shown))));
}

} // namespace

Findings try_filter(const Engine& engine, const Filter& filter) {
    const nlohmann::json request{{"device", engine.choice().device},
                                 {"storage", engine.choice().storage},
                                 {"filter", as_bytes(filter.text())},
                                 {"folder", as_bytes(filter.folder().native())},
                                 {"code", code_hash(filter)}};
    Process child({"/proc/self/exe", "trial", json_text(request)});
    const auto exit = child.wait(building_limit + std::chrono::seconds(running_limit_seconds));
    if (exit && exit->status == 0)
        return nlohmann::json::parse(child.output());
    return {.faults = {explain_death(exit, child)}};
}

std::string answer_trial(const std::string& request) {
    const rlimit no_core_files{};
    setrlimit(RLIMIT_CORE, &no_core_files);

    const auto fields = nlohmann::json::parse(request);
    const Filter filter = Filter::parse(from_bytes(fields["filter"]), from_bytes(fields["folder"]));
    if (code_hash(filter) != fields["code"])
        throw Error("the file changed meanwhile");
    const Engine engine({fields["device"], fields["storage"]}, load_picture);
    return json_text(inspect(engine, filter, [] {
        // The driver may have taken these signals over.
        for (const int signal : {SIGALRM, SIGSEGV, SIGBUS})
            static_cast<void>(std::signal(signal, SIG_DFL));
        alarm(running_limit_seconds);
    }));
}

void require_no_faults(const Filter& filter, const Findings& findings) {
    if (findings.faults.empty())
        return;
    const std::string& fault = findings.faults.front();
    throw UsageError("{}{}", fault.starts_with(filter.name() + ':') ? "" : filter.name() + ": ", fault);
}

void require_sound(const Engine& engine, const Chain& chain) {
    const DiskCache verdicts;
    for (const Filter& filter : chain) {
        if (filter.file().built_in)
            continue;
        const std::string key =
            fmt::format("trial 1\n{}{}\n{}", engine.identity(), filter.text(), filter.file().source.code);
        const auto cached = verdicts.get(key);
        const Findings findings =
            cached ? nlohmann::json::parse(*cached).get<Findings>() : try_filter(engine, filter);
        // A fault is not kept: it may come from a picture file, or from a machine that was too busy.
        require_no_faults(filter, findings);
        if (!cached)
            verdicts.put(key, json_text(findings));

        if (!findings.unwritten.empty())
            spdlog::warn("{}: {}", filter.name(), findings.unwritten);
        for (const std::string& warning : findings.warnings)
            spdlog::warn("{}: {}", filter.name(), warning);
    }
}

} // namespace pixelmill
