#include "daemon/supervisor/supervisor.hpp"

#include "config/stream_table.hpp"
#include "core/fingerprint.hpp"
#include "core/text.hpp"
#include "filter/check/trial.hpp"
#include "filter/parse/filter_file.hpp"
#include "filter/preset.hpp"

#include <spdlog/spdlog.h>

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

Supervisor::Supervisor(WorkerPool& workers, Network& network, EventHub& events, CrashLog& crash_log,
                       Settings config)
    : crash_log_(crash_log), context_{.workers = workers,
                                      .network = network,
                                      .events = events,
                                      .folder = config.folder,
                                      .state_dir = config.state_folder(),
                                      .find = [this](const auto& name) { return find(name); }},
      kernels_(context_.state_dir / "kernels"), loader_(workers, context_.folder), config_(std::move(config)),
      changes_(context_.state_dir / "streams", context_.folder) {
    publish_state();
    const ChangeStore::Merged merged = changes_.applied_to(config_.streams);
    conflicts_ = merged.conflicts;
    LoadedStreams loaded_streams;
    for (const auto& [name, settings] : merged.streams)
        loaded_streams[name] = load_or_keep_fault(name, settings);
    try {
        for (const std::string& name : parents_first(merged.streams))
            start(name, loaded_streams.at(name));
    } catch (...) {
        stop_all();
        throw;
    }
    // Only now, so that a config that cannot start leaves the stored changes as they were.
    changes_.rebase(config_.streams);
    publish_state();
}

Supervisor::~Supervisor() {
    stop_all();
}

/// A stored change must not keep the daemon from starting, since only a running daemon can revert it.
void Supervisor::start(const std::string& name, const LoadedStream& loaded) {
    try {
        install(name, loaded);
    } catch (const Error& error) {
        if (!changed(name))
            throw Error("{}: {}", name, error.what());
        install(name, {.settings = loaded.settings, .fault = error.what(), .outputs_failed = true});
    }
}

Supervisor::Streams Supervisor::streams() const {
    const std::scoped_lock lock(mutex_);
    return streams_;
}

std::shared_ptr<LiveStream> Supervisor::find(const std::string& name) const {
    const std::scoped_lock lock(mutex_);
    if (const auto found = streams_.find(name); found != streams_.end())
        return found->second;
    std::vector<std::string> names;
    for (const auto& entry : streams_)
        names.push_back(entry.first);
    throw NotFound("there is no stream '{}'{}", name, suggestion(name, names));
}

std::shared_ptr<const LoadedStream> Supervisor::loaded_of(const std::string& name) const {
    const std::scoped_lock lock(mutex_);
    return streams_.contains(name) ? streams_.at(name)->loaded() : nullptr;
}

MaskSet Supervisor::masks_of(const std::string& name) const {
    MaskSet masks;
    if (const auto own = loaded_of(name); own && !own->settings.hidden)
        masks.insert("not hidden");
    std::set<std::string> visited;
    for (std::vector<std::string> pending{name}; !pending.empty();) {
        const std::string next = std::move(pending.back());
        pending.pop_back();
        const auto loaded = visited.insert(next).second ? loaded_of(next) : nullptr;
        if (!loaded)
            continue;
        for (const std::size_t index : loaded->masks)
            for (const std::string& text : loaded->mask_texts(index))
                masks.insert(fingerprint_of(fmt::format("{} {}", next, text)));
        std::ranges::move(parents_of(loaded->settings), std::back_inserter(pending));
        for (const Filter& filter : loaded->chain)
            if (is_mask(filter) && !filter.file().built_in)
                masks.insert(fingerprint_of(fmt::format("{} {}", next, filter.file().source.code)));
        if (loaded->chain.empty() && !loaded->masks.empty())
            masks.insert(next + " has masks that cannot be read");
    }
    return masks;
}

bool Supervisor::changed(const std::string& name) const {
    const std::scoped_lock lock(mutex_);
    return changed_.contains(name);
}

bool Supervisor::configured(const std::string& name) const {
    const std::scoped_lock lock(mutex_);
    return configured_.contains(name);
}

FoldersByName Supervisor::folders() const {
    const std::scoped_lock lock(mutex_);
    return folders_;
}

bool Supervisor::put(const std::string& name, const StreamSettings& settings) {
    require_name(name);
    std::ranges::for_each(settings.outputs, require_usable);
    const auto claim = claim_stream(name);
    const bool is_new = !loaded_of(name);
    if (const std::scoped_lock lock(change_mutex_); is_new)
        changes_.require_masks_kept(name, settings);
    change(name, settings, {});
    return is_new;
}

void Supervisor::remove(const std::string& name) {
    const auto claim = claim_stream(name);
    const std::scoped_lock lock(change_mutex_);
    std::ignore = find(name);
    for (const auto& [other, settings] : running())
        if (std::ranges::count(parents_of(settings), name) > 0)
            throw Error("stream {} reads {}; remove it first", other, name);
    record(name, std::nullopt);
    stop(name);
}

void Supervisor::revert(const std::string& name) {
    const auto claim = claim_stream(name);
    std::unique_lock lock(change_mutex_);
    if (const auto configured = entry_of(config_.streams, name)) {
        lock.unlock();
        return change(name, *configured, {});
    }
    if (!changed(name) || streams().contains(name))
        throw NotFound("the config has no stream '{}'", name);
    record(name, std::nullopt);
}

void Supervisor::restart(const std::string& name) {
    const auto claim = claim_stream(name);
    const auto stream = find(name);
    crash_log_.enable(name);
    reread(name);
    const std::scoped_lock lock(change_mutex_);
    stream->reconnect();
}

void Supervisor::edit(const std::string& name, const std::function<void(StreamSettings&)>& edit) {
    const auto claim = claim_stream(name);
    const auto loaded = find(name)->loaded();
    StreamSettings settings = loaded->settings;
    edit(settings);
    if (settings.outputs != loaded->settings.outputs)
        std::ranges::for_each(settings.outputs, require_usable);
    change(name, settings, loaded->known_filters());
}

void Supervisor::set_parameters(const std::string& name, std::size_t index, const Options& values) {
    const auto claim = claim_stream(name);
    const auto loaded = find(name)->loaded();
    StreamSettings settings = loaded->settings;
    if (index >= settings.filters.size())
        throw NotFound("{} has no filter {}; they count from 0", name, index);

    KnownFilters known = loaded->known_filters();
    std::string& text = settings.filters[index];
    if (is_preset(text))
        throw UsageError("{} is a preset, so its values are changed in its file", text);
    if (known.contains(text)) { // Keep the code that is running, even if its file has changed.
        const Filter filter = known.at(text).filters.front().with(values);
        Findings findings = known.at(text).findings.front();
        if (!filter.file().built_in && values_can_harm(filter.file()))
            findings = require_passed_trial(context_.workers.trial_device(), filter);
        text = filter.text();
        known.insert_or_assign(text, ChainEntry{{filter}, {findings}});
    } else {
        text = Filter::parse(text, context_.folder, values).text();
    }
    change(name, settings, known);
}

void Supervisor::refresh(const std::string& name) {
    const auto claim = claim_stream(name);
    if (streams().contains(name))
        reread(name);
}

void Supervisor::disable_if_at_fault(const std::string& name) {
    const auto claim = claim_stream(name);
    const auto loaded = loaded_of(name);
    if (!loaded || !find(name)->status().runner.at_fault)
        return;
    crash_log_.disable(loaded->as_suspect(name), find(name)->status().runner.last_failure);
    const std::scoped_lock lock(change_mutex_);
    install(name, disable_if_crashed(name, *loaded));
}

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

StreamsByName Supervisor::running() const {
    StreamsByName table;
    for (const auto& [name, stream] : streams())
        table[name] = stream->loaded()->settings;
    return table;
}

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

LoadedStream Supervisor::disable_if_crashed(const std::string& name, LoadedStream loaded) const {
    if (const auto failure = crash_log_.verdict_on(loaded.as_suspect(name))) {
        loaded.disabled = true;
        loaded.fault = fmt::format("disabled, because {}: change the {}, or run `pixelmill ctl restart {}`",
                                   *failure, loaded.kernel_fingerprint().empty() ? "input" : "kernel", name);
    }
    return loaded;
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

void Supervisor::reread(const std::string& name) {
    const auto stream = find(name);
    const auto loaded = stream->loaded();
    const StreamSettings& settings = loaded->settings;
    try {
        change_streams(
            {{name, loaded->fault.empty() ? load(name, settings) : load_or_keep_fault(name, settings)}},
            [] {});
        stream->set_reload_error({});
    } catch (const Error& error) {
        stream->set_reload_error(error.what());
    }
}

void Supervisor::stop(const std::string& name) {
    const auto stream = find(name);
    {
        const std::scoped_lock lock(mutex_);
        streams_.erase(name);
    }
    stream->stop();
}

/// In parallel, since each may take a moment to disconnect from its camera and close its recordings.
void Supervisor::stop_all() {
    std::vector<std::jthread> threads;
    for (const auto& entry : streams())
        threads.emplace_back([this, name = entry.first] { stop(name); });
}

void Supervisor::record(const std::string& name, const std::optional<StreamSettings>& settings) {
    changes_.record(name, config_.streams, settings);
    conflicts_.erase(name);
    publish_state();
}

void Supervisor::publish_state() {
    const std::scoped_lock lock(mutex_);
    changed_ = changes_.names();
    folders_ = config_.folders;
    configured_.clear();
    for (const auto& entry : config_.streams)
        configured_.insert(entry.first);
}

} // namespace pixelmill
