#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace pixelmill {

/// What a key lets its holder do with its stream: look at the pictures, or post the boxes for a mask.
enum class KeyScope { pictures, boxes };
inline const std::vector<std::string> key_scope_names{"pictures", "boxes"};

/// A key of one stream, without its secret.
struct StreamKey {
    std::string stream;
    std::string name;
    KeyScope scope = KeyScope::pictures;
    std::int64_t created = 0; ///< Seconds since the Unix epoch.
    std::stop_token revoked;

    [[nodiscard]] const std::string& scope_name() const {
        return key_scope_names.at(static_cast<std::size_t>(scope));
    }
};

/// The keys of all streams. Each is a file, so that it can be revoked on a full disk too. Only a digest of
/// the secret is kept. Thread-safe.
class KeyStore {
public:
    static constexpr std::size_t max_keys_per_stream = 32;

    /// Throws Error for a file that cannot be read.
    explicit KeyStore(std::filesystem::path folder);

    // These two never wait for the disk.
    /// The key that has this secret. The time that it takes tells nothing of any secret.
    [[nodiscard]] std::optional<StreamKey> find(std::string_view secret) const;
    /// In the order of their names.
    [[nodiscard]] std::vector<StreamKey> of_stream(const std::string& stream) const;

    // A change is on the disk when these return. They throw Error.
    /// `secret` must be random, and too long to guess.
    StreamKey add(const std::string& stream, const std::string& name, KeyScope scope,
                  std::string_view secret);
    /// Returns false if there is no such key.
    bool revoke(const std::string& stream, const std::string& name);
    void revoke_all(const std::string& stream);

private:
    struct Entry {
        StreamKey key;
        std::stop_source revocation;
    };

    StreamKey insert(const std::string& digest, StreamKey key);
    [[nodiscard]] std::filesystem::path file_of(const std::string& stream, const std::string& name) const;

    const std::filesystem::path folder_;
    std::mutex change_mutex_; ///< Held while the disk works. Lock it before `mutex_`.
    mutable std::mutex mutex_;
    std::map<std::string, Entry> by_digest_;
};

} // namespace pixelmill
