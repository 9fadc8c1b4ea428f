#pragma once

#include <optional>

namespace pixelmill {

/// How the segments of one file share the cores and a graphics card's video engine.
struct ThreadBudget {
    struct Work {
        int cores = 1;
        int segments = 1;
        std::optional<int> jobs; ///< What the user has asked for.
        int jobs_within_memory = 1;
        bool video_engine = false; ///< There is one, and it is worth using for these frames.
        bool encodes = false;
    };

    explicit ThreadBudget(const Work& work);

    /// For a segment that is encoded while `company` are, itself among them.
    [[nodiscard]] int encoder_threads(int company) const;

    int cores;
    int jobs;
    int in_hardware = 0;     ///< The first so many jobs decode on the video engine.
    int decoder_threads = 1; ///< Of each of the others.
};

} // namespace pixelmill
