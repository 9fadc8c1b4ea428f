#include "daemon/state/change_store.hpp"

#include "config/redaction.hpp"
#include "config/stream_table.hpp"
#include "daemon/state/state_file.hpp"
#include "filter/filter.hpp"
#include "filter/parse/filter_file.hpp"
#include "filter/preset.hpp"

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

namespace pixelmill {
namespace {

std::optional<StreamSettings> stream_at(const Field& root, const std::string& key) {
    const auto table = root.find(key);
    return table ? std::optional(read_stream(*table)) : std::nullopt;
}

/// `changed`, with each key in which `after` differs from `before` taken from `after`. Throws UsageError if
/// the keys do not go together.
StreamSettings merge_keys(const StreamSettings& before, const StreamSettings& after,
                          const StreamSettings& changed) {
    const nlohmann::json old_table = write_stream(before);
    const nlohmann::json new_table = write_stream(after);
    nlohmann::json merged = write_stream(changed);
    for (const std::string& key : stream_keys()) {
        if (old_table.value(key, nlohmann::json()) == new_table.value(key, nlohmann::json()))
            continue;
        if (new_table.contains(key))
            merged[key] = new_table[key];
        else
            merged.erase(key);
    }
    return read_stream(Field(merged));
}

/// The filters that hide areas, in normalised text. One that cannot be read is included, since it may be a
/// mask.
std::set<std::string> masks_among(const std::vector<std::string>& filters,
                                  const std::filesystem::path& folder) {
    std::set<std::string> masks;
    for (const std::string& text : filters) {
        try {
            for (const Filter& filter : parse_chain({text}, folder))
                if (is_mask(filter))
                    masks.insert(filter.text());
        } catch (const Error&) {
            masks.insert(text);
        }
    }
    return masks;
}

} // namespace

ChangeStore::ChangeStore(std::filesystem::path folder, std::filesystem::path config_folder)
    : folder_(std::move(folder)), config_folder_(std::move(config_folder)) {
    load_state_folder(folder_, [this](const std::filesystem::path& file, const Field& root) {
        require_name(file.stem().native());
        changes_[file.stem()] = {stream_at(root, "configured"), stream_at(root, "stream")};
    });
}

ChangeStore::Merged ChangeStore::applied_to(const StreamsByName& config) const {
    Merged merged{.streams = config};
    for (const auto& [name, change] : changes_) {
        const auto configured = entry_of(config, name);
        if (configured == change.configured && change.stream)
            merged.streams[name] = *change.stream;
        else if (configured == change.configured)
            merged.streams.erase(name);
        else if (configured && change.stream)
            try {
                merged.streams[name] = merge(name, *configured, *change.stream);
            } catch (const Error& conflict) {
                merged.streams[name] = *change.stream;
                merged.conflicts[name] = conflict.what();
            }
    }
    return merged;
}

StreamSettings ChangeStore::merge(const std::string& name, const StreamSettings& configured,
                                  const StreamSettings& changed) const {
    const StreamSettings before = changes_.at(name).configured.value_or(StreamSettings{});
    if (configured.filters != before.filters) {
        std::set<std::string> from_config = masks_among(before.filters, config_folder_);
        from_config.merge(masks_among(configured.filters, config_folder_));
        for (const std::string& mask : masks_among(changed.filters, config_folder_))
            if (!from_config.contains(mask))
                throw Error(
                    "the config's new filters would drop a mask that was set through the API. Add \"{}\" to "
                    "them, or first remove it, in the console or with `pixelmill ctl revert {}`",
                    without_secrets(mask), name);
    }
    try {
        return merge_keys(before, configured, changed);
    } catch (const UsageError& error) {
        throw Error("the config does not go with the changes from the API ({}); `pixelmill ctl revert {}` "
                    "gives those up",
                    error.what(), name);
    }
}

void ChangeStore::require_masks_kept(const std::string& name, const StreamSettings& replacement) const {
    if (!changes_.contains(name) || !changes_.at(name).stream)
        return;
    const std::set<std::string> kept = masks_among(replacement.filters, config_folder_);
    for (const std::string& mask : masks_among(changes_.at(name).stream->filters, config_folder_))
        if (!kept.contains(mask))
            throw Error(
                "a stored change with \"{0}\" is waiting for {1} to return to the config. Keep that mask, "
                "or first discard the change with `pixelmill ctl revert {1}`",
                without_secrets(mask), name);
}

std::set<std::string> ChangeStore::names() const {
    std::set<std::string> names;
    for (const auto& [name, change] : changes_)
        names.insert(name);
    return names;
}

void ChangeStore::record(const std::string& name, const StreamsByName& config,
                         const std::optional<StreamSettings>& stream) {
    const Change change{entry_of(config, name), stream};
    if (change.configured == change.stream) {
        erase_state(file_of(name));
        changes_.erase(name);
        return;
    }

    nlohmann::json stored;
    if (change.configured)
        stored["configured"] = write_stream(*change.configured);
    if (change.stream)
        stored["stream"] = write_stream(*change.stream);
    store_state(file_of(name), stored);
    changes_[name] = change;
}

void ChangeStore::rebase(const StreamsByName& config) {
    const Merged merged = applied_to(config);
    for (const auto& [name, change] : std::map(changes_)) {
        if (!config.contains(name) || config.at(name) == change.configured || merged.conflicts.contains(name))
            continue;
        spdlog::info("{}: the keys that the config has changed replace the API's changes to them", name);
        try {
            record(name, config, merged.streams.at(name));
        } catch (const Error& error) { // The stored change gives the same stream when it is merged again.
            spdlog::warn("{}: {}", name, error.what());
        }
    }
}

std::filesystem::path ChangeStore::file_of(const std::string& name) const {
    return folder_ / (name + ".json");
}

} // namespace pixelmill
