// A plan is a list of kernel launches, called passes, that turns input frames into output frames.
//
// A picture that one pass stores for another is an intermediate. Passes refer to intermediates by number,
// and `assign_surfaces` decides which memory each gets, as a compiler assigns registers to variables.
//
// A filter that retimes cuts the plan into stages, each with frames of its own. Delays go on rising from one
// stage to the next, so a delay also tells the stage.
#pragma once

#include "compute/surface.hpp"
#include "filter/crop_view.hpp"
#include "filter/frame_context.hpp"
#include "filter/parse/named_buffer.hpp"
#include "filter/plan/planner.hpp"
#include "filter/retiming.hpp"

#include <variant>

namespace pixelmill {

/// An intermediate, as it is for one frame.
struct PictureRef {
    int intermediate = 0;
    int frame = 0; ///< Relative to the frame that the pass works on: -1 is the one before, 1 the next.
    /// For a `PlannedRetiming::picture` in the stage after its own: the position in `RetimedFrame::pictures`.
    std::size_t choice = 0;
};

/// The planes of an input or output frame. They take six arguments: four buffers, offsets and strides.
struct PlanesRef {
    std::optional<std::size_t> output; ///< Its position in `Plan::outputs`, or nothing for the pass's input.
};

/// The device's memory for a filter's result or state.
struct BufferRef {
    std::size_t position = 0; ///< In `Plan::buffers`, of the one that owns the memory.
    bool written = false;
    std::optional<std::size_t> start; ///< In bytes, if the memory is shared.
};

struct LocalMemory {
    std::size_t bytes = 0;
};

/// An argument whose value the host computes for each frame.
struct PerFrame {
    std::function<Bytes(const FrameContext&)> bytes;
    bool in_buffer = false; ///< Whether the kernel takes a pointer to the bytes.
};

/// The value of a kernel's argument.
using Binding =
    std::variant<Bytes, cl::Memory, cl::Sampler, LocalMemory, PerFrame, PictureRef, PlanesRef, BufferRef>;

/// One launch of a kernel.
struct Pass {
    std::string name;
    std::shared_ptr<const Program> program;
    std::string kernel;
    std::vector<Binding> bindings;
    cl::NDRange global;
    cl::NDRange local;
    /// The position in `PlanFacts::side_inputs` of the input that it works on, or nothing for the main input.
    /// Such a pass runs only when that input has a new frame.
    std::optional<std::size_t> side_input;
    int delay = 0; ///< When frame N enters the plan, this pass works on frame N - delay.
    /// Such a pass makes the picture that filters get as "the frame before" when there is none yet.
    bool first_frame_only = false;
    bool once = false; ///< It runs in the plan's first step alone, and what it writes lasts.
    /// The output of a user's kernel, which may leave pixels unwritten. Before the launch it is cleared, or
    /// gets a copy of `start_from` if the kernel works in place.
    std::optional<PictureRef> target;
    std::optional<PictureRef> start_from;

    [[nodiscard]] bool runs_for_every_frame() const { return !side_input && !first_frame_only && !once; }
};

/// A filter's result or state, at the size of its picture.
struct PlannedBuffer {
    NamedBuffer declared;
    std::size_t length = 1;  ///< In elements.
    int delay = 0;           ///< Of the passes that use it.
    std::string state_key;   ///< The next plan goes on with a state that has the same one.
    std::string result_name; ///< Unique in the chain. Empty if it is `for_retiming`.
    bool for_retiming = false;
    std::size_t offset = 0; ///< Of a result, among a frame's `Plan::result_bytes`.
    BufferRef memory;
    std::size_t owned_bytes = 0; ///< 0 if it lies in the memory of an earlier one.

    [[nodiscard]] bool is_result() const { return declared.kind == NamedBuffer::Kind::result; }
    [[nodiscard]] std::size_t bytes() const { return length * declared.element.bytes(); }
};

/// The end of a stage that is not the last.
struct PlannedRetiming {
    Retiming retiming;
    int delay = 0;                           ///< The stage's greatest. The next stage starts with one more.
    int picture = 0;                         ///< The intermediate that keeps the filter's input frames.
    std::optional<std::size_t> measurements; ///< The position of the filter's result in `Plan::buffers`.
    bool live = false;

    /// The host leaves the newest frame's measurements unread, so that the device has work while it waits.
    [[nodiscard]] int unread_frames() const { return measurements ? 1 : 0; }
};

/// An intermediate that a later stage than its own reads. Each frame there gets it as it was for the frame
/// that it was made of.
struct CarriedPicture {
    int picture = 0;
    std::size_t stage = 0; ///< The one that writes it.
};

class PlanTimeline;

/// What the timeline must know of a filter with a span or keyframes.
struct TimedFilter {
    Span span;
    int delay = 0;     ///< Of its passes.
    int own_delay = 0; ///< How much of that it adds itself, by looking ahead.
    bool hides_areas = false;
    bool changes_history = false; ///< A plan without it keeps other frames, state or results.
    bool may_need_rgba = false;   ///< Between two cuts, it may suit planes at some times and not at others.
};

/// Everything that happens to a frame on the device. Immutable.
struct Plan {
    PlanFacts facts;
    VideoFormat input; ///< The main input, which has a new frame for each step.
    CropView crop;     ///< The part of it that the passes and outputs get.
    std::vector<Pass> passes;
    std::vector<PlannedRetiming> retimings;
    std::optional<CarriedPicture> carried;
    int delay = 0;          ///< When frame N enters the plan, frame N - delay leaves it, if it has one stage.
    float clear_level = 0;  ///< The grey that a pass's `target` is cleared to.
    bool unfiltered = true; ///< No filter runs, so an output in the input's format is the input itself.

    std::vector<VideoFormat> outputs; ///< No two are equal.
    bool hands_on_input = false; ///< The only output shares the pixels of the input, so no pass writes it.
    /// For each output of the request, its position in `outputs`, or nothing if it wants no picture.
    std::vector<std::optional<std::size_t>> output_order;

    std::vector<PlannedBuffer> buffers; ///< In the order of the chain.
    std::size_t result_bytes = 0;       ///< Of all results together.

    /// Those that keep earlier frames come first, so that the next plan finds them in the same positions.
    std::vector<SurfaceSpec> surfaces;
    /// For each intermediate, the surfaces that its frames use in rotation.
    std::vector<std::vector<int>> surfaces_of;
    /// Identifies the earlier frames that the plan keeps, and the filters that made them. A plan with the
    /// same key can go on using those frames.
    std::string history_key;

    std::vector<TimedFilter> timed_filters; ///< In the order of the chain.
    /// Set if there are such filters. It then gives the plans that run in place of this one.
    std::shared_ptr<const PlanTimeline> timeline;

    /// The number of the stage that has the passes with this delay.
    [[nodiscard]] std::size_t stage_of(int pass_delay) const;
};

/// Fills in `surfaces` and `surfaces_of`. Intermediates share a surface if no pass needs both at once.
void assign_surfaces(Plan& plan, const std::vector<SurfaceSpec>& intermediates);

} // namespace pixelmill
