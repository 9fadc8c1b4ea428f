#pragma once

#include "filter/plan/lane_pass.hpp"
#include "filter/plan/plane_pass.hpp"

#include <set>

namespace pixelmill {

/// How a picture is stored on the device, whatever its size.
struct Layout {
    Texel texel = Texel::rgba8;
    Storage storage = Storage::emulated_image;
    // As in SurfaceSpec.
    int margin = 0;
    std::optional<VideoFormat> planes; ///< It alone has a size.

    static Layout of_planes(const VideoFormat& format) { return {Texel::grey8, Storage::packed, 0, format}; }
    bool operator==(const Layout&) const = default;
};

/// Builds a plan step by step. "The current picture" is the result of all steps so far. Steps are fused into
/// one open pass for as long as possible, and the picture is stored only when something needs it in memory.
///
/// The current picture starts as the input frame. It stays in planes for as long as only the functions "on
/// planes" are used, and is converted as soon as an RGBA layout or a LanePass is asked for.
class PlanBuilder {
public:
    /// `storage` is that of RGBA pictures between filters.
    PlanBuilder(const Engine& engine, const VideoFormat& input, Storage storage, ChromaResampling chroma);

    [[nodiscard]] const Engine& engine() const { return engine_; }
    /// The layout of RGBA pictures between filters.
    [[nodiscard]] Layout working_layout() const { return working_layout_; }
    [[nodiscard]] Plan& plan() { return plan_; }
    [[nodiscard]] const SurfaceSpec& spec(int intermediate) const {
        return intermediate == input_frame ? input_ : intermediates_[intermediate];
    }

    SideInputOpener open_side_input;

    // Each of these returns an intermediate.

    int add_intermediate(Size size, Layout layout);
    /// Has the open pass store the current picture. Only a later pass can read it for the same frame.
    /// For planes, it may return `input_frame`, which no pass after an `add_delay` can read.
    int store(Layout layout);
    /// The same, for a filter that reads the frame before. The first frame gets itself as the one before.
    int store_with_history(Layout layout);
    /// For a filter that reads its own output for the frame before. The first frame gets the current picture
    /// instead. The caller must have the filter's output written to it.
    int add_feedback(Layout layout);
    /// Stores the current picture, and ends the open pass.
    int finish_pass(Layout layout);
    /// The same, on planes or in RGBA, whichever it is in. It never returns `input_frame`.
    int finish_pass();
    /// Adds a pass that copies an intermediate to `layout`, unless it has that already. No pass may be open.
    int convert(int intermediate, Layout layout);
    /// Adds a side input, and takes over the passes of `conversion`, which was built for its frames.
    /// Its intermediates follow this builder's, and the result is the first of them. This builder's open pass
    /// stays open, and may read them.
    int add_side_input(std::shared_ptr<SideInput> source, PlanBuilder conversion);

    /// Has the open pass store the current picture in an intermediate that exists already.
    void store_in(int intermediate);
    /// Returns the open pass, opening one if need be, for steps that change the current picture.
    LanePass& extend_pass();
    /// Opens a pass that starts with no picture, and computes one from intermediates.
    LanePass& begin_pass(Size size);
    /// Adds a complete pass, which leaves the current picture in `result`.
    void add_pass(Pass pass, int result);
    /// Cuts down the input itself. It must come before any step.
    void crop_input(const CropView& part);
    /// Makes the result of an earlier `finish_pass`, or `input_frame`, the current picture again.
    void continue_from(int intermediate);
    /// Makes later passes run one frame behind, so that they can read the next frame of earlier results.
    void add_delay();
    /// Ends a stage. The current picture must have been stored, and is kept for the next stage's first pass.
    void add_retiming(Retiming retiming);
    /// Ends the open pass with the conversion to an output.
    void write_output(const VideoFormat& format);

    // On planes.

    /// Says whether the following steps and outputs may stay on planes. At first they may not.
    void allow_planes(bool allowed) { planes_allowed_ = allowed; }
    /// Whether the current picture is in planes that filters can work on.
    [[nodiscard]] bool has_planes() const;
    [[nodiscard]] bool on_planes() const { return planes_allowed_ && has_planes(); }
    /// The layout that stores the current picture as planes.
    [[nodiscard]] Layout plane_layout() const {
        return Layout::of_planes(intermediate_planes(plane_format()));
    }
    /// As `extend_pass` and `begin_pass`.
    PlanePass& extend_plane_pass();
    PlanePass& begin_plane_pass(const VideoFormat& format);

    // For filters that measure the picture and leave it as it is.

    /// The current picture, to come back to.
    struct Bookmark {
        Size size;
        std::optional<LanePass> open;
        std::optional<int> stored;
        int delay = 0;
    };
    /// Ends the open pass first if it has filters, so that they do not run twice.
    Bookmark bookmark();
    /// Makes that picture the current one again. The steps since its bookmark must have been emitted.
    void return_to(Bookmark picture);
    /// A pass that starts with the current picture, for steps that leave it as it is. The caller emits it.
    LanePass fork();
    /// Adds a complete pass, which does not change the current picture.
    Pass& emit(const LanePass& pass);
    Pass& emit(Pass pass);

    [[nodiscard]] bool has_image_beyond(Size limit) const;
    Plan finish() &&;

private:
    LanePass& open_pass();
    PlanePass& open_plane_pass();
    void close_plane_pass();
    [[nodiscard]] const VideoFormat& plane_format() const;
    void initialise_history(int intermediate);

    const Engine& engine_;
    Layout working_layout_;
    ChromaResampling chroma_;
    Plan plan_;
    SurfaceSpec input_;
    bool planes_allowed_ = false;
    std::vector<SurfaceSpec> intermediates_;
    std::set<int> with_history_; ///< The intermediates that `initialise_history` was called for.

    Size size_; ///< Of the current picture.
    std::optional<LanePass> open_;
    std::optional<PlanePass> open_planes_; ///< At most one of the two passes is open.
    std::optional<int> stored_; ///< The intermediate with the current picture. Set whenever no pass is open.
};

} // namespace pixelmill
