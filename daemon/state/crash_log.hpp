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
/// Streams share the device, so a crash may have several suspects. The likeliest is disabled. If another
/// crash follows, it was the wrong one and runs again; a stream that is blamed twice stays disabled.
/// So n suspects cost at most 2n restarts.
class CrashLog {
public:
    /// Throws Error.
    explicit CrashLog(const std::filesystem::path& folder);

    /// The report that a dying process leaves. When it is empty, every user's kernel is a suspect.
    [[nodiscard]] const std::filesystem::path& report_file() const { return report_; }
    /// Writes the report, likeliest suspect first. Thread-safe.
    void accuse(const std::vector<Suspect>& suspects) const;
    /// Removes the report. Thread-safe.
    void withdraw() const;

    /// Passes a verdict on the report of the previous process, if there is one.
    void settle(const std::vector<Suspect>& everyone);
    [[nodiscard]] bool disables(const Suspect& suspect) const;
    void pardon(const std::string& stream);

private:
    struct Verdict {
        std::string fingerprint;
        bool disabled = true;
        bool certain = false;
    };

    void blame(std::vector<Suspect> suspects);
    [[nodiscard]] const Verdict* verdict_on(const Suspect& suspect) const;
    void store() const;

    std::filesystem::path report_;
    std::filesystem::path verdicts_file_;
    std::map<std::string, Verdict> verdicts_;
};

} // namespace pixelmill
