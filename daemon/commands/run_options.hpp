#pragma once

#include "stream/files/task.hpp"

#include <CLI/App.hpp>

namespace pixelmill {

struct RunOptions {
    std::vector<std::string> inputs;
    std::vector<std::string> filters;
    Task task;             ///< Without its input's location, and without its chain.
    std::string extension; ///< With its dot.
    DeviceChoice device;
    std::string report;
    std::string listen;
};

void declare_run_options(CLI::App& parser, RunOptions& options);

} // namespace pixelmill
