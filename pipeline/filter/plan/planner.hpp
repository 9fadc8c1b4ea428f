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
    bool fuse = true;              ///< Without it, each filter and conversion is a pass of its own.
    /// The grey of pixels that a kernel leaves unwritten. Trials vary it to find them.
    float clear_level = 0;
};

/// Something that a plan does unasked, such as deinterlacing, and why.
struct Notice {
    std::string text;
    bool warning = false; ///< Something of the input is lost.

    void log(std::string_view stream_name) const;
    auto operator<=>(const Notice&) const = default;
};

/// What a plan tells of itself.
struct PlanFacts {
    struct BoundArgument {
        std::string function;
        std::string declaration;
        std::string meaning;
    };

    std::vector<Notice> notices;
    std::vector<BoundArgument> arguments;
    int earlier_frames = 0; ///< How many input frames before its own an output frame depends on,
    int later_frames = 0;   ///< and how many after it.
    int recursions = 0; ///< Filters that read `previous_output`. With one, it depends on all earlier frames.
};

/// Turns a chain into as few passes as it can, and builds their programs. Thread-safe.
/// Throws UsageError for a filter that is wrong, and Error if the device fails.
std::shared_ptr<const Plan> make_plan(const Engine& engine, const PlanRequest& request);

const PlanFacts& facts_of(const Plan& plan);

} // namespace pixelmill
