#pragma once

#include "config/settings.hpp"

#include <set>

namespace pixelmill {

/// The changes that were made through the API, one file for each stream. A file holds the stream as the API
/// left it, and its table in the config at that time, which shows what the config has changed since.
/// Not thread-safe.
class ChangeStore {
public:
    struct Merged {
        StreamsByName streams;
        /// By stream, why the config conflicts with the API's change. Such a stream must not run.
        std::map<std::string, std::string> conflicts;
    };

    /// Filters' relative paths start at `config_folder`. Throws Error for a file that cannot be read: going
    /// on without it might take a mask away.
    ChangeStore(std::filesystem::path folder, std::filesystem::path config_folder);

    /// The streams of `config` with the API's changes. Where both have changed a key, the config wins,
    /// unless that would drop a mask. The change to a stream that the config lacks waits for its return.
    [[nodiscard]] Merged applied_to(const StreamsByName& config) const;

    /// Merges a stream's table in the config with `changed`, which stands in for its stored change. Throws
    /// Error if they conflict.
    [[nodiscard]] StreamSettings merge(const std::string& name, const StreamSettings& configured,
                                       const StreamSettings& changed) const;

    /// Throws Error if the stored change of `name` has a mask that `replacement` lacks.
    void require_masks_kept(const std::string& name, const StreamSettings& replacement) const;

    /// The streams that have a change.
    [[nodiscard]] std::set<std::string> names() const;

    /// Stores that `name` is now `stream`, or is removed. Throws Error.
    void record(const std::string& name, const StreamsByName& config,
                const std::optional<StreamSettings>& stream);

    /// Forgets the parts of changes that `config` has replaced.
    void rebase(const StreamsByName& config);

private:
    struct Change {
        std::optional<StreamSettings> configured; ///< Nothing if the API has added the stream.
        std::optional<StreamSettings> stream;     ///< Nothing if the API has removed it.
    };

    [[nodiscard]] std::filesystem::path file_of(const std::string& name) const;

    std::filesystem::path folder_;
    std::filesystem::path config_folder_;
    std::map<std::string, Change> changes_;
};

} // namespace pixelmill
