#pragma once

#include "jobs/job.hpp"

#include <filesystem>
#include <string>
#include <vector>

namespace pixelmill {

struct BatchItem {
    std::filesystem::path input;
    std::filesystem::path output;
    std::uintmax_t bytes = 0;
    std::string problem; ///< Why it cannot be done, if that is known already.

    /// `model`, for this file. Throws Error with the problem.
    [[nodiscard]] Job job(Job model) const;
};

/// The videos and pictures among `inputs`, which are files and folders, each with an output of its own under
/// `folder`. The list depends only on what is in the inputs, so shards agree on it. `extension`, such as
/// ".mkv", may be empty; one for video leaves pictures theirs. Throws UsageError.
std::vector<BatchItem> list_batch(const std::vector<std::string>& inputs, const std::filesystem::path& folder,
                                  const std::string& extension);

} // namespace pixelmill
