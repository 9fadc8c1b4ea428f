#pragma once

#include "compute/surface.hpp"
#include "filter/parse/number_type.hpp"
#include "filter/plan/planner.hpp"

#include <variant>

namespace pixelmill {

/// A track is one picture for each frame, such as a filter's input. This names one of them.
struct PictureRef {
    int track = 0;
    int frame = 0; ///< From the frame that the pass works on: -1 is the one before, 1 the next.
};

/// A host frame's planes. They take six arguments: four buffers, offsets and strides.
struct PlanesRef {
    std::optional<std::size_t> output; ///< Nothing for the input.
};

struct LocalMemory {
    std::size_t bytes = 0;
};

struct PerFrame {
    std::function<Bytes(const FrameProperties&)> bytes;
    bool in_buffer = false;
};

/// What a kernel's argument gets.
using Binding = std::variant<Bytes, cl::Memory, cl::Sampler, LocalMemory, PerFrame, PictureRef, PlanesRef>;

/// One launch of a kernel.
struct Pass {
    std::string name;
    std::shared_ptr<const Program> program;
    std::string kernel;
    std::vector<Binding> bindings;
    cl::NDRange global;
    cl::NDRange local;
    int delay = 0;       ///< When frame N enters the plan, this pass works on frame N - delay.
    bool primes = false; ///< Runs for the first frame alone, to make what stands in for the frame before it.
    /// Cleared before the launch, for a kernel that need not write all of it; or else set to `start_from`.
    std::optional<PictureRef> canvas;
    std::optional<PictureRef> start_from;
};

/// Everything that happens to a frame on the device. Immutable.
struct Plan {
    PlanFacts facts;
    VideoFormat input;
    std::vector<Pass> passes;
    int delay = 0;
    float canvas_level = 0;
    bool unfiltered = true; ///< No filter runs, so an output in the input's format is the input itself.

    std::vector<VideoFormat> outputs;      ///< No two are equal.
    std::vector<std::size_t> output_order; ///< Which of them answers each output of the request.

    /// Tracks that outlive a frame have the first surfaces. The others share the rest.
    std::vector<SurfaceSpec> surfaces;
    std::vector<std::vector<int>> tracks; ///< The surfaces that each track's frames take in turn.
    /// Stands for all that is remembered from frame to frame. A plan with the same can take over from this
    /// one.
    std::string memory;
};

/// Fills in `surfaces` and `tracks`, from how the passes use the tracks.
void assign_surfaces(Plan& plan, const std::vector<SurfaceSpec>& tracks);

} // namespace pixelmill
