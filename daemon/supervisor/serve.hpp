#pragma once

#include <string>
#include <vector>

namespace pixelmill {

struct ServeOptions {
    std::string config; ///< Empty to serve a test pattern.
    std::vector<std::string> only;
    // Each replaces the config's key, unless it is empty.
    std::string control;
    std::string state_dir;
    std::string http;
};

/// Runs the daemon until a signal stops it. Call it before any thread has started. Throws Error.
void serve(const ServeOptions& options);

/// Reads the config and tries its kernels. Throws UsageError.
void check_config(const ServeOptions& options);

} // namespace pixelmill
