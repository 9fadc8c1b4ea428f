#pragma once

#include "jobs/job.hpp"

#include <CLI/App.hpp>

namespace pixelmill {

struct RunOptions {
    std::vector<std::string> inputs;
    std::vector<std::string> filters;
    Job job;               ///< Without its input's location, and without its chain.
    std::string extension; ///< With its dot.
    std::string report;
    std::string listen;
};

void declare_run_options(CLI::App& parser, RunOptions& options);

} // namespace pixelmill
