#include "daemon/service/change_store.hpp"

#include "config/stream_table.hpp"
#include "daemon/service/state_file.hpp"

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

namespace pixelmill {
namespace {

std::optional<StreamSettings> stream_at(const Field& root, const std::string& key) {
    const auto table = root.find(key);
    return table ? std::optional(read_stream(*table)) : std::nullopt;
}

} // namespace

ChangeStore::ChangeStore(std::filesystem::path folder) : folder_(std::move(folder)) {
    make_private_folder(folder_);
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder_)) {
        if (file.extension() != ".json")
            continue;
        const nlohmann::json stored = load_state(file);
        try {
            const Field root(stored);
            require_name(file.stem().native());
            changes_[file.stem()] = {stream_at(root, "configured"), stream_at(root, "stream")};
        } catch (const UsageError& error) {
            throw Error("{}: {}; remove it to go on without it", file.string(), error.what());
        }
    }
}

StreamTable ChangeStore::applied_to(const StreamTable& config) const {
    StreamTable streams = config;
    for (const auto& [name, change] : changes_) {
        if (change.configured != entry_of(config, name))
            continue;
        if (change.stream)
            streams[name] = *change.stream;
        else
            streams.erase(name);
    }
    return streams;
}

std::set<std::string> ChangeStore::names() const {
    std::set<std::string> names;
    for (const auto& [name, change] : changes_)
        names.insert(name);
    return names;
}

void ChangeStore::record(const std::string& name, const StreamTable& config,
                         const std::optional<StreamSettings>& stream) {
    const Change change{entry_of(config, name), stream};
    if (change.configured == change.stream)
        return forget(name);

    nlohmann::json stored;
    if (change.configured)
        stored["configured"] = write_stream(*change.configured);
    if (change.stream)
        stored["stream"] = write_stream(*change.stream);
    store_state(file_of(name), stored);
    changes_[name] = change;
}

void ChangeStore::retire(const StreamTable& config) {
    for (const auto& [name, change] : std::map(changes_)) {
        if (change.configured == entry_of(config, name))
            continue;
        spdlog::info("{}: its table in the config has changed, and replaces the changes from the API", name);
        forget(name);
    }
}

std::filesystem::path ChangeStore::file_of(const std::string& name) const {
    return folder_ / (name + ".json");
}

void ChangeStore::forget(const std::string& name) {
    erase_state(file_of(name));
    changes_.erase(name);
}

} // namespace pixelmill
