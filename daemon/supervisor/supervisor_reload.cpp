// The supervisor's part that takes a new config.
#include "daemon/supervisor/supervisor.hpp"

#include "config/stream_table.hpp"

#include <utility>

namespace pixelmill {

void Supervisor::reload(const Settings& config, const std::function<void()>& commit) {
    std::set<std::string> changed;
    while (!try_reload(config, commit, changed)) {
    }
    // The other streams read their filter files again. An error in those is not the config's, so it only
    // shows in the stream's status.
    for (const std::string& name : parents_first(running()))
        if (!changed.contains(name))
            refresh(name);
}

bool Supervisor::try_reload(const Settings& config, const std::function<void()>& commit,
                            std::set<std::string>& changed) {
    // The table that the config and the stored changes give, and the streams that differ from it.
    const auto compare = [&] {
        auto [wanted, conflicts] = changes_.applied_to(config.streams);
        if (!conflicts.empty())
            throw Error("{}: {}", conflicts.begin()->first, conflicts.begin()->second);
        require_consistent(wanted);
        const StreamsByName before = running();
        std::map<std::string, std::optional<StreamSettings>> differences;
        for (const StreamsByName* table : {&before, &std::as_const(wanted)})
            for (const auto& entry : *table)
                if (entry_of(before, entry.first) != entry_of(wanted, entry.first))
                    differences[entry.first] = entry_of(wanted, entry.first);
        return std::pair(std::move(wanted), std::move(differences));
    };
    std::unique_lock lock(change_mutex_);
    const auto [planned_table, differences] = compare();
    lock.unlock();

    changed.clear();
    for (const auto& entry : differences)
        changed.insert(entry.first);
    const auto claim = claims_.take(changed);
    LoadedStreams loaded_streams;
    for (const auto& [name, settings] : differences) {
        try {
            if (settings)
                loaded_streams[name] = load(name, *settings);
        } catch (const UsageError& error) {
            throw UsageError("{}: {}", name, error.what());
        }
    }
    const PreparedChains prepared = prepare(loaded_streams, planned_table);

    lock.lock();
    const auto [table, still_different] = compare();
    if (still_different != differences)
        return false;
    apply(loaded_streams, prepared, table, commit);
    config_.streams = config.streams;
    config_.folders = config.folders;
    conflicts_.clear();
    changes_.rebase(config.streams);
    publish_state();
    for (const auto& entry : loaded_streams)
        find(entry.first)->set_reload_error({});
    return true;
}

} // namespace pixelmill
