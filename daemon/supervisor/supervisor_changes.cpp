// The supervisor's part that checks a change, prepares it, and applies it to the running streams.
#include "daemon/supervisor/supervisor.hpp"

#include "config/stream_table.hpp"
#include "core/error.hpp"

#include <random>

namespace pixelmill {
namespace {

/// The tag is random. Viewers see it, and a digest of the settings would let them test guesses at a password.
std::string random_etag() {
    std::random_device random;
    return fmt::format("{:08x}{:08x}", random(), random());
}

/// A copy that the stream has already is encoded when the chain may change a pixel, so that adding a mask
/// always succeeds. One that is asked for behind such a chain is a mistake.
void require_new_copies_possible(const LoadedStream& loaded, const LoadedStream* before) {
    for (const OutputSettings& output : loaded.settings.outputs) {
        const auto same = [&](const OutputSettings& old) {
            return old.copies() && old.target == output.target;
        };
        if (!before || std::ranges::none_of(before->settings.outputs, same))
            require_copyable(output, loaded.chain);
    }
}

} // namespace

void Supervisor::require_consistent(const StreamsByName& streams) const {
    if (streams.size() > max_streams)
        throw UsageError("more streams than the limit of {}", max_streams);
    TargetClaims claims(config_);
    for (const auto& [name, settings] : streams) {
        require_real_input(streams, name);
        if (settings.filters.size() > max_filters)
            throw UsageError("{} has more filters than the limit of {}", name, max_filters);
        for (const OutputSettings& output : settings.outputs)
            claims.claim(name, output);
    }
}

void Supervisor::change(const std::string& name, StreamSettings settings, const KnownFilters& known) {
    // The config's conflicting edit may hold a mask too, so a change is accepted only if it merges with that.
    std::unique_lock lock(change_mutex_);
    if (conflicts_.contains(name))
        settings = changes_.merge(name, config_.streams.at(name), settings);
    StreamsByName table = running();
    table[name] = settings;
    require_consistent(table); // Before the trials, so that a mistake is refused at once.
    lock.unlock();
    const LoadedStream loaded = load_or_repair(name, settings, known);
    require_new_copies_possible(loaded, loaded_of(name).get());
    change_streams({{name, loaded}}, [&] { record(name, settings); });
}

void Supervisor::change_streams(const LoadedStreams& loaded_streams, const std::function<void()>& commit) {
    const auto new_table = [&] {
        StreamsByName table = running();
        for (const auto& [name, loaded] : loaded_streams)
            table[name] = loaded.settings;
        return table;
    };
    const PreparedChains prepared = prepare(loaded_streams, new_table());
    const std::scoped_lock lock(change_mutex_);
    const StreamsByName table = new_table();
    if (table != running())
        require_consistent(table);
    apply(loaded_streams, prepared, table, commit);
}

Supervisor::PreparedChains Supervisor::prepare(const LoadedStreams& loaded_streams,
                                               const StreamsByName& table) const {
    PreparedChains prepared;
    for (const auto& [name, loaded] : loaded_streams)
        if (const auto before = loaded_of(name); before && loaded.fault.empty() &&
                                                 !loaded.has_chain_of(*before) &&
                                                 !input_changes(name, loaded_streams, table))
            prepared[name] = find(name)->prepare(loaded.runnable());
    return prepared;
}

/// Makes `table` the running streams, of which `loaded_streams` are new or changed. All that can fail comes
/// before `commit`, and no stream changes until after it, so a refused change is never seen, not even for a
/// frame.
void Supervisor::apply(const LoadedStreams& loaded_streams, const PreparedChains& prepared,
                       const StreamsByName& table, const std::function<void()>& commit) {
    const Streams before = streams();
    std::vector<std::vector<std::shared_ptr<Listener>>> sockets;
    std::vector<std::shared_ptr<LiveStream>> to_pause;
    for (const auto& [name, loaded] : loaded_streams) {
        sockets.push_back(reserve_sockets(context_.network, loaded.outputs(), context_.folder));
        if (before.contains(name) && input_changes(name, loaded_streams, table))
            to_pause.push_back(before.at(name));
    }
    commit();

    // Streams change one after the other, and one may rely on a mask in the stream that it reads. So it
    // pauses until it has changed too: its old chain and outputs must not get that stream's new frames.
    std::ranges::for_each(to_pause, &LiveStream::pause);
    for (const auto& [name, stream] : before)
        if (!table.contains(name))
            stop(name);
    for (const std::string& name : parents_first(table))
        if (loaded_streams.contains(name))
            install(name, loaded_streams.at(name), prepared.contains(name) ? prepared.at(name) : nullptr);
}

/// Whether a running stream gets another input, or a stream that its frames pass through is changing.
bool Supervisor::input_changes(const std::string& name, const LoadedStreams& loaded_streams,
                               const StreamsByName& table) const {
    for (const std::string& ancestor : ancestors_of(table, name))
        if (loaded_streams.contains(ancestor))
            return true;
    return table.at(name).input != find(name)->loaded()->settings.input;
}

void Supervisor::install(const std::string& name, LoadedStream loaded, const LiveStream::Prepared& prepared) {
    const auto before = loaded_of(name);
    loaded.etag = before && before->settings == loaded.settings ? before->etag : random_etag();
    loaded.masks = mask_indexes(loaded, context_.folder);
    if (before) {
        find(name)->apply(std::move(loaded), prepared);
    } else {
        const auto stream = std::make_shared<LiveStream>(name, context_, std::move(loaded));
        const std::scoped_lock lock(mutex_);
        streams_[name] = stream;
    }
    for (const auto& [other, stream] : streams())
        if (other == name || (before && !parents_of(stream->loaded()->settings).empty()))
            context_.events.set_masks(other, masks_of(other));
}

} // namespace pixelmill
