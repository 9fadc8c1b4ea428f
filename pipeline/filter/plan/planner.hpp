#pragma once

#include "core/subtitles.hpp"
#include "filter/engine.hpp"
#include "filter/filter.hpp"

namespace pixelmill {

struct Plan;

/// Chooses an output's format from the one that the chain offers. See Sink::accept.
using Acceptor = std::function<VideoFormat(const VideoFormat& offered)>;

struct PlanRequest {
    VideoFormat input;
    Chain chain;
    std::vector<Acceptor> outputs;
    std::string stream_name;
    bool live = false;
    SubtitleLoader load_subtitles; ///< Without it, `subtitles` draws nothing.
    bool fuse = true;              ///< If false, each filter and conversion is a pass of its own.
    bool vectorise = true;         ///< If false, a CPU runs users' kernels one work item at a time.
    /// The grey that pixels get if a kernel does not write them. Trials vary it to find such pixels.
    float clear_level = 0;
};

/// Tells the user of something that a plan does without being asked, such as deinterlacing, and why.
struct Notice {
    std::string text;
    bool warning = false; ///< Something of the input is lost.

    void log(std::string_view stream_name) const;
    auto operator<=>(const Notice&) const = default; // NOLINT(modernize-use-nullptr)
};

/// What other layers may know about a plan.
struct PlanFacts {
    struct BoundArgument {
        std::string function;
        std::string declaration;
        std::string meaning;
    };

    std::vector<Notice> notices;
    std::vector<BoundArgument> arguments;
    /// Whether each user's kernel is vectorised, and if not why, by its name. Empty on a GPU.
    std::map<std::string, std::string> vectorisation;
    int earlier_frames = 0; ///< An output frame depends on this many input frames before its own,
    int later_frames = 0;   ///< and on this many after it.
    int recursions = 0; ///< Filters that read `previous_output`. With one, it depends on all earlier frames.
};

/// Turns a chain into as few passes as it can, and builds their programs. Thread-safe.
/// Throws UsageError for a filter that is wrong, and Error if the device fails.
std::shared_ptr<const Plan> make_plan(const Engine& engine, const PlanRequest& request);

const PlanFacts& facts_of(const Plan& plan);

} // namespace pixelmill
