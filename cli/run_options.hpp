#pragma once

#include "jobs/job.hpp"

#include <CLI/CLI.hpp>

namespace pixelmill {

struct RunOptions {
    std::vector<std::string> inputs;
    std::vector<std::string> filters;
    Job job;               ///< Without its input's location, and without its chain.
    std::string extension; ///< With its dot.
    std::string report;
    std::string listen;
    bool compare = false;
};

void declare_run_options(CLI::App& parser, RunOptions& options);

/// Declares -f.
void add_filter_option(CLI::App& parser, std::vector<std::string>& filters);
/// Throws CLI::ValidationError.
Time time_in_option(const std::string& name, const std::string& text);

} // namespace pixelmill
