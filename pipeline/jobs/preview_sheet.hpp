#pragma once

#include "jobs/run_job.hpp"

namespace pixelmill {

struct SheetOptions {
    std::vector<Time>
        times; ///< Empty for `count` of them across the input, at keyframes where there are some.
    int count = 4;
    int width = 1280; ///< The most, for before and after together.
};

/// Writes one picture to the job's output. It has a row for each time, with the input on the left and what
/// the chain makes of it on the right. An input that can be read only once gives one row. Throws as `run_job`
/// does.
void write_preview_sheet(const EngineAccess& engine, Job job, const SheetOptions& options,
                         const std::stop_token& stop);

/// Gives a sink this picture, in the format that it wants, and finishes it.
void write_picture(const Engine& engine, const Frame& picture, Sink& sink);

} // namespace pixelmill
