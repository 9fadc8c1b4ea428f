#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace pixelmill {

/// A stream that runs a user's kernel.
struct Suspect {
    std::string stream;
    std::string fingerprint; ///< Of its kernels' text and parameters.
};

/// Keeps a kernel that crashes or hangs the device from doing so again after the restart.
///
/// A dying process leaves a report that lists the suspects. Streams share the device, so there may be
/// several. The next process disables the likeliest. If another crash follows, that was the wrong one: it
/// runs again, and the next is disabled. A stream that is chosen twice stays disabled, so n suspects cost at
/// most 2n restarts.
class CrashLog {
public:
    /// Throws Error.
    explicit CrashLog(const std::filesystem::path& folder);

    /// A signal handler can only create this file empty. Then every user's kernel is a suspect.
    [[nodiscard]] const std::filesystem::path& report_file() const { return report_; }
    /// The likeliest suspect comes first. Thread-safe.
    void write_report(const std::vector<Suspect>& suspects) const;
    /// Thread-safe.
    void remove_report() const;
    /// If the previous process left a report, disables one of its suspects.
    void process_report(const std::vector<Suspect>& all_streams);

    [[nodiscard]] bool is_disabled(const Suspect& suspect) const;
    /// Forgets that the stream was ever disabled. If that cannot be stored, it throws Error and changes
    /// nothing.
    void enable(const std::string& stream);

private:
    /// A stream that has been disabled at some time.
    struct Entry {
        std::string fingerprint;
        bool disabled = true;
        bool certain = false; ///< It stays disabled, whatever crashes follow.
    };
    using Entries = std::map<std::string, Entry>;

    void disable_likeliest(std::vector<Suspect> suspects);
    /// Null if there is none, or if the kernels have changed since.
    [[nodiscard]] const Entry* entry_for(const Suspect& suspect) const;
    void store(const Entries& entries) const;

    std::filesystem::path report_;
    std::filesystem::path entries_file_;
    Entries entries_;
};

} // namespace pixelmill
