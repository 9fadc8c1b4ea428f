#pragma once

#include "config/settings.hpp"

#include <stop_token>

namespace pixelmill {

struct FolderWork {
    FolderSettings settings;
    std::filesystem::path folder; ///< Where relative paths start.
    DeviceChoice device;
    std::filesystem::path file; ///< Within the watched folder.

    /// Throws UsageError.
    [[nodiscard]] std::filesystem::path output() const;
    /// Has a child process filter the file. Returns false after `stop`. Throws Error, with the child's
    /// message.
    [[nodiscard]] bool run(const std::stop_token& stop) const;
};

} // namespace pixelmill
