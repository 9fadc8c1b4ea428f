// Takes from a process that runs users' kernels or decoders what it does not need: the daemon's secrets and
// state, the right to write files, and connections, such as one to the control socket.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <set>
#include <vector>

namespace pixelmill {

struct Confinement {
    /// Files, and folders with all that is in them.
    std::vector<std::filesystem::path> readable;
    std::vector<std::filesystem::path> writable;

    /// Everything may be read but `hidden`, and only the caches and devices written. The system can only
    /// allow, so this lists what now lies beside each hidden path and beside the folders above it.
    static Confinement hiding(const std::vector<std::filesystem::path>& hidden);

    /// Confines this process and its children, as far as the system can. No other thread may have started
    /// yet.
    void apply() const;
};

/// Remembers which files a Confinement allows. One that is put beside a hidden file later is not among them.
class ReadableFiles {
public:
    explicit ReadableFiles(const Confinement& confinement);

    [[nodiscard]] bool contains(const std::filesystem::path& file) const;

private:
    /// A file's device and number, and when it was made, since numbers are reused.
    std::set<std::array<std::int64_t, 4>> identities_;
};

} // namespace pixelmill
