// The supervisor's part that loads a stream's filters, or finds why the stream cannot run.
#include "daemon/supervisor/supervisor.hpp"

#include "core/error.hpp"

#include <spdlog/spdlog.h>

namespace pixelmill {

LoadedStream Supervisor::load(const std::string& name, const StreamSettings& settings,
                              const KnownFilters& known) const {
    // Only on a CPU is the compiler in another process, so that an untried kernel cannot crash the worker.
    const auto build_ahead = [&](const RunnableChain& chain) {
        try {
            if (const Streams all = streams(); all.contains(name) && context_.workers.device().on_cpu)
                all.at(name)->prepare(chain);
        } catch (const std::exception& error) { // The trial, or the next `prepare`, reports it.
            spdlog::debug("{}: {}", name, error.what());
        }
    };
    return disable_if_crashed(name, loader_.load(settings, known, build_ahead));
}

std::optional<std::string> Supervisor::conflict_of(const std::string& name) const {
    const std::scoped_lock lock(change_mutex_);
    return conflicts_.contains(name) ? std::optional(conflicts_.at(name)) : std::nullopt;
}

LoadedStream Supervisor::load_or_keep_fault(const std::string& name, const StreamSettings& settings) const {
    if (const auto conflict = conflict_of(name))
        return {.settings = settings, .fault = *conflict};
    try {
        return load(name, settings);
    } catch (const Error& error) {
        return {.settings = settings, .fault = error.what()};
    }
}

/// A stream that cannot run may have several faults, which are repaired one at a time. So it accepts
/// settings that still cannot run, provided that each new filter in them is valid by itself.
LoadedStream Supervisor::load_or_repair(const std::string& name, const StreamSettings& settings,
                                        const KnownFilters& known) const {
    try {
        return load(name, settings, known);
    } catch (const UsageError& error) {
        const auto before = loaded_of(name);
        if (!before || before->fault.empty() || !before->chain.empty())
            throw;
        for (const std::string& text : settings.filters)
            if (std::ranges::count(before->settings.filters, text) == 0)
                loader_.load({.filters = {text}});
        return {.settings = settings, .fault = error.what()};
    }
}

LoadedStream Supervisor::disable_if_crashed(const std::string& name, LoadedStream loaded) const {
    if (const auto failure = crash_log_.verdict_on(loaded.as_suspect(name))) {
        loaded.disabled = true;
        loaded.fault = fmt::format("disabled, because {}: change the {}, or run `pixelmill ctl restart {}`",
                                   *failure, loaded.kernel_fingerprint().empty() ? "input" : "kernel", name);
    }
    return loaded;
}

} // namespace pixelmill
