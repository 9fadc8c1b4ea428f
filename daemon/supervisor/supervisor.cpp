#include "daemon/supervisor/supervisor.hpp"

#include "config/stream_table.hpp"
#include "core/fingerprint.hpp"
#include "core/text.hpp"
#include "filter/check/trial.hpp"
#include "filter/parse/filter_file.hpp"
#include "filter/preset.hpp"

namespace pixelmill {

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

StreamsByName Supervisor::running() const {
    StreamsByName table;
    for (const auto& [name, stream] : streams())
        table[name] = stream->loaded()->settings;
    return table;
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
