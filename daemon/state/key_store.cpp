#include "daemon/state/key_store.hpp"

#include "av/sha256.hpp"
#include "config/stream_table.hpp"
#include "core/text.hpp"
#include "daemon/state/state_file.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <ctime>

namespace pixelmill {

KeyStore::KeyStore(std::filesystem::path folder) : folder_(std::move(folder)) {
    load_state_folder(folder_, [this](const std::filesystem::path& file, const Field& root) {
        const StreamKey key{.stream = root.at("stream").text(),
                            .name = root.at("name").text(),
                            .scope =
                                named<KeyScope>(key_scope_names, root.at("scope").choice(key_scope_names)),
                            .created = static_cast<std::int64_t>(root.at("created").number(0, 1e12))};
        if (file != file_of(key.stream, key.name)) // Revoking the key would leave this file.
            throw UsageError("it holds a key of another name");
        insert(root.at("sha256").text(), key);
    });
}

std::optional<StreamKey> KeyStore::find(std::string_view secret) const {
    const std::string digest = sha256_of(secret);
    const std::scoped_lock lock(mutex_);
    const auto found = by_digest_.find(digest);
    return found == by_digest_.end() ? std::nullopt : std::optional(found->second.key);
}

std::vector<StreamKey> KeyStore::of_stream(const std::string& stream) const {
    std::vector<StreamKey> keys;
    const std::scoped_lock lock(mutex_);
    for (const auto& [digest, entry] : by_digest_)
        if (entry.key.stream == stream)
            keys.push_back(entry.key);
    std::ranges::sort(keys, {}, &StreamKey::name);
    return keys;
}

StreamKey KeyStore::add(const std::string& stream, const std::string& name, KeyScope scope,
                        std::string_view secret) {
    const std::filesystem::path file = file_of(stream, name);
    const std::scoped_lock changing(change_mutex_);
    const std::vector<StreamKey> others = of_stream(stream);
    if (std::ranges::count(others, name, &StreamKey::name) > 0)
        throw Error("{} has a key '{}' already; revoke it first", stream, name);
    if (others.size() >= max_keys_per_stream)
        throw Error("{} has reached the limit of {} keys", stream, max_keys_per_stream);

    const StreamKey key{.stream = stream, .name = name, .scope = scope, .created = std::time(nullptr)};
    const std::string digest = sha256_of(secret);
    store_state(file, {{"stream", stream},
                       {"name", name},
                       {"scope", key.scope_name()},
                       {"created", key.created},
                       {"sha256", digest}});
    return insert(digest, key);
}

bool KeyStore::revoke(const std::string& stream, const std::string& name) {
    const std::scoped_lock changing(change_mutex_);
    erase_state(file_of(stream, name));
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(by_digest_, [&](const auto& item) {
        return item.second.key.stream == stream && item.second.key.name == name;
    });
    if (found == by_digest_.end())
        return false;
    found->second.revocation.request_stop();
    by_digest_.erase(found);
    return true;
}

void KeyStore::revoke_all(const std::string& stream) {
    for (const StreamKey& key : of_stream(stream))
        revoke(stream, key.name);
}

StreamKey KeyStore::insert(const std::string& digest, StreamKey key) {
    const std::scoped_lock lock(mutex_);
    Entry& entry = by_digest_[digest];
    key.revoked = entry.revocation.get_token();
    entry.key = key;
    return key;
}

std::filesystem::path KeyStore::file_of(const std::string& stream, const std::string& name) const {
    require_name(stream);
    require_name(name);
    return folder_ / fmt::format("{}.{}.json", stream, name);
}

} // namespace pixelmill
