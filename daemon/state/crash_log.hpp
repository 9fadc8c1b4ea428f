#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace pixelmill {

/// A stream, with what it gives a worker to do.
struct Suspect {
    std::string stream;
    std::string fingerprint; ///< Of its users' kernels and their parameters.
    std::string input;       ///< A fingerprint of its input's location.
};

/// Keeps a stream that has made its worker fail disabled, after a restart too, until its kernels or its input
/// change. Thread-safe.
class CrashLog {
public:
    /// Throws Error.
    explicit CrashLog(const std::filesystem::path& folder);

    /// The failure for which it is disabled, if it is.
    [[nodiscard]] std::optional<std::string> verdict_on(const Suspect& suspect) const;
    /// If that cannot be stored, it holds until the daemon ends.
    void disable(const Suspect& suspect, const std::string& failure);
    /// If that cannot be stored, it throws Error and changes nothing.
    void enable(const std::string& stream);

private:
    struct Entry {
        std::string fingerprint;
        std::string input; ///< Empty for any, as release 0.1.0 has stored it.
        std::string failure;
    };
    using Entries = std::map<std::string, Entry>;

    void store(const Entries& entries) const;

    const std::filesystem::path file_;
    mutable std::mutex mutex_;
    Entries entries_;
};

} // namespace pixelmill
