#pragma once

#include "config/settings.hpp"

#include <set>

namespace pixelmill {

/// The changes that were made through the API, one file for each stream. A change holds for as long as the
/// config says about its stream what it said when the change was made. Not thread-safe.
class ChangeStore {
public:
    /// Throws Error for a file that cannot be read: going on without it might take a mask away.
    explicit ChangeStore(std::filesystem::path folder);

    /// The streams of `config`, with the changes that still hold.
    [[nodiscard]] StreamTable applied_to(const StreamTable& config) const;

    /// The streams that have a change.
    [[nodiscard]] std::set<std::string> names() const;

    /// Stores that `name` is now `stream`, or is removed. Throws Error.
    void record(const std::string& name, const StreamTable& config,
                const std::optional<StreamSettings>& stream);

    /// Forgets the changes that `config` has overtaken. Throws Error.
    void retire(const StreamTable& config);

private:
    struct Change {
        std::optional<StreamSettings> configured;
        std::optional<StreamSettings> stream;
    };

    [[nodiscard]] std::filesystem::path file_of(const std::string& name) const;
    void forget(const std::string& name);

    std::filesystem::path folder_;
    std::map<std::string, Change> changes_;
};

} // namespace pixelmill
