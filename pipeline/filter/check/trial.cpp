#include "filter/check/trial.hpp"

#include "compute/disk_cache.hpp"
#include "core/error.hpp"
#include "core/fingerprint.hpp"
#include "core/json.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "filter/check/extremes.hpp"
#include "filter/parse/filter_file.hpp"
#include "filter/plan/shader_filter.hpp"

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include <cmath>
#include <csignal>
#include <cstring>
#include <ctime>
#include <sys/resource.h>
#include <thread>
#include <unistd.h>

namespace pixelmill {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Findings, faults, unwritten, warnings, alpha, depends_on_size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceText, name, code, files, defines)

namespace {

constexpr auto building_limit = std::chrono::minutes(2);

/// 10 s, and as much again for each whole million pixels.
unsigned running_limit_seconds(const InspectionRequest& request) {
    return 10 * (1 + static_cast<unsigned>((request.sizes.empty() ? 0 : request.sizes.front().area()) /
                                           1'000'000));
}

/// Ends this process with SIGALRM after so many seconds. On a busy machine a kernel that runs on the CPU may
/// only be waiting for a core, so there the process must also have had that much processor time, or else six
/// times as long to get it.
void end_after(unsigned seconds, bool on_cpu) {
    alarm(on_cpu ? 6 * seconds : seconds);
    if (!on_cpu)
        return;
    std::thread([seconds, start = std::clock()] {
        std::this_thread::sleep_for(std::chrono::seconds(seconds));
        while ((std::clock() - start) / CLOCKS_PER_SEC < seconds)
            std::this_thread::sleep_for(std::chrono::milliseconds(100));
        kill(getpid(), SIGALRM);
    }).detach();
}

bool has_crashed(const Process::Exit& exit) {
    return exit.signal == SIGSEGV || exit.signal == SIGBUS;
}

std::string explain_death(const std::optional<Process::Exit>& exit, const Process& child, unsigned limit) {
    if (!exit)
        return "the driver did not finish building the kernel within two minutes; make it smaller, or unroll "
               "less";
    if (exit->signal == SIGALRM)
        return fmt::format(
            "the kernel did not finish its trial within the time limit of {} s. Look for a loop "
            "whose condition never fails, such as a uchar counter that wraps before its bound, and "
            "for a barrier that only some work items reach.",
            limit);
    const std::string errors = child.errors();
    constexpr std::size_t shown = 500;
    if (has_crashed(*exit))
        return "the kernel crashed, by reading or writing far out of bounds. Check each index against the "
               "size of its buffer or array, and keep private arrays small.";
    return fmt::format(
        "the trial of the kernel ended early ({}): {}",
        exit->signal ? strsignal(exit->signal) : fmt::format("status {}", exit->status),
        trimmed(std::string_view(errors).substr(errors.size() - std::min(errors.size(), shown))));
}

/// Logs how far the child has come with a shader of many passes. The limit starts again with each pass.
std::optional<Process::Exit> wait_with_progress(Process& child, const Filter& filter, Time limit) {
    std::size_t reported = std::string::npos;
    for (auto deadline = Clock::now() + limit; Clock::now() < deadline;) {
        if (const auto exit = child.wait(std::chrono::seconds(1)))
            return exit;
        const std::string errors = child.errors();
        if (const std::size_t at = errors.rfind(compiling_progress); at != std::exchange(reported, at)) {
            spdlog::info("{}: {}", filter.name(), errors.substr(at, errors.find('\n', at) - at));
            deadline = Clock::now() + limit;
        }
    }
    return std::nullopt;
}

/// The child gets the code itself, since the file may have changed since it was read. Without sizes, it only
/// compiles the code. The request is CBOR, because code and paths hold any bytes and JSON only UTF-8.
Findings inspect_in_child(const TrialDevice& device, const Filter& filter, const InspectionRequest& request) {
    nlohmann::json fields{
        {"device", device.choice.device}, {"storage", device.choice.storage},   {"name", filter.name()},
        {"source", filter.file().source}, {"folder", filter.folder().native()}, {"values", filter.given()},
        {"runs", request.runs},           {"sizes", nlohmann::json::array()}};
    for (const Size size : request.sizes)
        fields["sizes"].push_back({size.width, size.height});
    std::string input;
    nlohmann::json::to_cbor(fields, input);

    if (device.command.empty())
        throw Error("{} cannot be tried, since the engine has no trial command", filter.name());
    Process child(device.command, {}, input);
    const unsigned limit = running_limit_seconds(request);
    const auto exit = wait_with_progress(child, filter, building_limit + std::chrono::seconds(limit));
    if (exit && exit->status == 0)
        return nlohmann::json::parse(child.output());
    return {.faults = {explain_death(exit, child, limit)}, .depends_on_size = exit && has_crashed(*exit)};
}

/// How far the filter's values would reach together, if they all counted pixels.
int reach_of(const Filter& filter) {
    Filter::Values values;
    for (const auto& [key, written] : filter.given())
        values[key] = filter.value(key).value();
    for (const Parameter& parameter : filter.file().parameters)
        if (parameter.kind != Parameter::Kind::colour)
            values.try_emplace(parameter.name, parameter.default_value.value_or(""));
    double reach = 0;
    for (const auto& [key, value] : values)
        for (const std::string_view word : split(value, ','))
            if (is_size_expression(word)) // As in `x=width-300`.
                reach = std::max(reach, 1000.0);
            else if (const double number = std::abs(parse_number(word).value_or(0)); number <= max_frame_side)
                reach += std::ceil(number);
    return static_cast<int>(std::min<double>(reach, max_frame_side));
}

/// `subject` tells the trials of one filter apart.
Findings cached_findings(const TrialDevice& device, const Filter& filter, std::string_view subject,
                         const std::function<Findings()>& find) {
    const DiskCache cache;
    // The key is stored, and a filter's text may hold a secret.
    const std::string key = fmt::format("trial 3 {}\n{}{}\n{}", subject, device.identity,
                                        fingerprint_of(filter.text()), filter.file().source.code);
    if (const auto cached = cache.get(key))
        return nlohmann::json::parse(*cached);
    Findings findings = find();
    // A fault is not kept: it may come from a picture file, or from a machine that was too busy.
    if (findings.faults.empty())
        cache.put(key, json_text(findings));
    return findings;
}

std::string first_fault(const Filter& filter, const Findings& findings) {
    const std::string& fault = findings.faults.front();
    return fault.starts_with(filter.name() + ':') ? fault : filter.name() + ": " + fault;
}

void log_remarks(const Filter& filter, const Findings& findings) {
    for (const std::string& remark : findings.remarks())
        spdlog::warn("{}: {}", filter.name(), remark);
}

Findings findings_of_compiling(const Engine& engine, const Filter& filter) try {
    require_compiles(engine, filter);
    return {};
} catch (const UsageError& error) {
    return {.faults = {error.what()}};
}

void validate_kernel_at(const Engine& engine, const Filter& filter, Size size) {
    const auto find = [&] { // Plans are made often, so only a new trial's remarks are logged.
        Findings fresh = inspect_in_child(engine, filter, {{size}});
        log_remarks(filter, fresh);
        return fresh;
    };
    const Findings findings =
        cached_findings(engine, filter, fmt::format("{}x{}", size.width, size.height), find);
    if (!findings.faults.empty()) // A trial cannot tell which side is to blame.
        throw SizeError(SizeError::Side::width, first_fault(filter, findings));
}

} // namespace

TrialDevice::TrialDevice(const Engine& engine)
    : TrialDevice(engine.choice(), engine.identity(), engine.trial_command()) {}

Findings try_filter(const TrialDevice& device, const Filter& filter) {
    // It is higher than it is wide, and no work-group divides its sides. That holds for those below too.
    constexpr Size odd{97, 131};
    Findings findings = inspect_in_child(device, filter, {{{256, 144}, odd}});
    int reach = 0;
    for (const Filter& extreme : at_extremes(filter))
        reach = std::max(reach, reach_of(extreme));
    if (!findings.depends_on_size || reach == 0)
        return findings;

    // A kernel that works in tiles may need a frame of whole ones.
    if (filter.setting("group")) {
        if (Findings tiled = inspect_in_child(device, filter, {{{256, 256}}}); tiled.faults.empty()) {
            tiled.depends_on_size = true;
            return tiled;
        }
    }

    // A frame that is larger than this takes too long, for what is only a guess.
    constexpr int longest_side = 1500;
    const auto grown = [&](int side) { return std::min((side + reach) | 1, max_frame_side); };
    const Size large{grown(odd.width), grown(odd.height)};
    findings = inspect_in_child(device, filter, {.sizes = {large}, .runs = large.height <= longest_side});
    if (findings.depends_on_size)
        if (Findings tiny = inspect_in_child(device, filter, {{{9, 15}}}); tiny.faults.empty())
            findings = std::move(tiny);
    findings.depends_on_size = true;
    return findings;
}

Findings findings_on(const TrialDevice& device, const Filter& filter) {
    return cached_findings(device, filter, "", [&] { return try_filter(device, filter); });
}

void require_compiles_in_child(const TrialDevice& device, const Filter& filter) {
    require_no_faults(filter, inspect_in_child(device, filter, {}));
}

void require_no_faults(const Filter& filter, const Findings& findings) {
    if (!findings.faults.empty())
        throw UsageError("{}", first_fault(filter, findings));
}

Findings require_passed_trial(const TrialDevice& device, const Filter& filter) {
    if (filter.file().built_in)
        return {};
    Findings findings = findings_on(device, filter);
    require_no_faults(filter, findings);
    log_remarks(filter, findings);
    return findings;
}

void require_no_faults(const Engine& engine, const Filter& filter, const Findings& findings) {
    require_no_faults(filter, findings);
    engine.set_alpha_effect(filter, findings.alpha);
    if (findings.depends_on_size)
        engine.add_size_check(filter, std::bind_front(validate_kernel_at, std::cref(engine)));
}

void validate_kernels(const Engine& engine, const Chain& chain) {
    for (const Filter& filter : chain)
        if (!filter.file().built_in)
            require_no_faults(engine, filter, require_passed_trial(engine, filter));
}

std::string answer_trial(const std::string& input, const PictureLoader& load_picture) {
    const rlimit no_core_files{};
    setrlimit(RLIMIT_CORE, &no_core_files);

    const auto fields = nlohmann::json::from_cbor(input);
    const auto file = std::make_shared<FilterFile>(fields["source"].get<SourceText>(), false);
    const Filter filter = Filter(fields["name"], file, fields["folder"].get<std::string>())
                              .with(fields["values"].get<Filter::Values>());
    InspectionRequest request{.runs = fields["runs"]};
    for (const auto& size : fields["sizes"])
        request.sizes.push_back({size[0], size[1]});

    const Engine engine({fields["device"], fields["storage"]}, load_picture);
    if (request.sizes.empty())
        return json_text(findings_of_compiling(engine, filter));
    return json_text(inspect_at_extremes(engine, filter, request, [&] {
        // The driver may have taken these signals over.
        for (const int signal : {SIGALRM, SIGSEGV, SIGBUS})
            static_cast<void>(std::signal(signal, SIG_DFL));
        end_after(running_limit_seconds(request), engine.on_cpu());
    }));
}

} // namespace pixelmill
