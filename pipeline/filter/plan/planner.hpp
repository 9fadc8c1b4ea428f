#pragma once

#include "core/subtitles.hpp"
#include "filter/engine.hpp"
#include "filter/notice.hpp"
#include "filter/side_input.hpp"

namespace pixelmill {

struct Plan;
class SetupCache;

/// Chooses an output's format from the one that the chain offers. See Sink::accept.
/// An empty one stands for an output that wants results and no picture.
using Acceptor = std::function<VideoFormat(const VideoFormat& offered)>;

/// Ends a chain early, to look at what one of its steps makes.
struct Probe {
    std::size_t step = 0; ///< The position in `PlanFacts::steps` of the last one that runs.
    bool shows_nans =
        false; ///< In place of its picture: black, which is transparent where the step gave a NaN.
};

struct PlanRequest {
    VideoFormat input;
    Chain chain;
    std::vector<Acceptor> outputs;
    std::string stream_name;
    bool live = false;
    SubtitleLoader load_subtitles;   ///< Without it, `subtitles` draws nothing.
    SideInputOpener open_side_input; ///< Without it, the plan has stand-ins: see `stand_in_opener`.
    bool fuse = true;                ///< If false, each filter and conversion is a pass of its own.
    bool vectorise = true;           ///< If false, a CPU runs users' kernels one work item at a time.
    /// The grey that pixels get if a kernel does not write them. Trials vary it to find such pixels.
    float clear_level = 0;
    std::optional<Probe> probe;
    bool planes = true; ///< If false, all filters run on RGBA.
    /// If so, an output that needs no filter or conversion is the input itself. Otherwise outputs are packed.
    bool outputs_take_any_strides = false;
    Rational frame_rate; ///< Nominal, of the input. Without it, filters go by the frames' durations.
    std::shared_ptr<SetupCache> setups; ///< Set by PlanTimeline alone.

    [[nodiscard]] bool may_use_planes() const { return planes && !probe; }
};

/// A side input, as a plan converts it.
struct PlannedSideInput {
    std::shared_ptr<SideInput> source;
    VideoFormat format; ///< A frame in another format needs another plan.
    int delay = 0;      ///< Of its passes, and those that read it.
    bool operator==(const PlannedSideInput&) const = default;
};

/// What other layers may know about a plan.
struct PlanFacts {
    struct BoundArgument {
        std::string declaration;
        std::string meaning;
    };

    /// A kernel, or a function of the short form.
    struct Step {
        std::string filter;
        std::string function;
        std::vector<BoundArgument> arguments;
        Size size;                      ///< Of the picture that it makes.
        std::vector<std::size_t> range; ///< Empty for the short form.
        std::vector<std::size_t> group; ///< Empty if the driver chooses.
        std::size_t pass = 0;           ///< The one that runs it, among those of `DeviceTimings`.
        std::string vectorisation;      ///< Whether a kernel is vectorised, and if not why. Empty on a GPU.
        bool makes_floats = false;      ///< It is a user's code whose result may hold NaNs.
        bool assumes_rgba =
            false; ///< It writes through a pointer to bytes, and nobody has said how many a pixel has.
        bool in_place = false;
    };

    std::vector<Notice> notices;
    std::vector<Step> steps;
    Size output_size; ///< Of the picture after the chain, before any output has scaled it.
    std::vector<PlannedSideInput> side_inputs;
    int earlier_frames = 0; ///< An output frame depends on this many input frames before its own,
    int later_frames = 0;   ///< and on this many after it.
    /// Filters that read `previous_output`, and states. With one, it depends on all earlier frames.
    int recursions = 0;
    bool retimed = false;       ///< A filter has a Retiming.
    Rational rate_factor{1, 1}; ///< Frames out for each frame in, in the long run.
};

/// Turns a chain into as few passes as it can, and builds their programs. Thread-safe.
/// Throws UsageError for a filter that is wrong, and Error if the device fails.
std::shared_ptr<const Plan> make_plan(const Engine& engine, const PlanRequest& request);

const PlanFacts& facts_of(const Plan& plan);

} // namespace pixelmill
