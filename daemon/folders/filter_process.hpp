#pragma once

#include "config/settings.hpp"

#include <stop_token>

namespace pixelmill {

struct FolderWork {
    FolderSettings settings;
    std::filesystem::path folder; ///< Where relative paths start.
    DeviceChoice device;
    std::filesystem::path file; ///< Within the watched folder.
};

/// Has a child process filter the file. Returns false after `stop`. Throws Error, with the child's message.
bool filter_in_process(const FolderWork& work, const std::stop_token& stop);

} // namespace pixelmill
