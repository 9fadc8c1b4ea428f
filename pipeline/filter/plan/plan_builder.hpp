#pragma once

#include "filter/plan/lane_pass.hpp"

#include <set>

namespace pixelmill {

/// How a picture is stored on the device, whatever its size.
struct Layout {
    Texel texel = Texel::rgba8;
    Storage storage = Storage::emulated_image;
    int margin = 0; ///< As in SurfaceSpec.
    bool operator==(const Layout&) const = default;
};

/// Builds a plan step by step. "The current picture" is the result of all steps so far. Steps are fused into
/// one open pass for as long as possible, and the picture is stored only when something needs it in memory.
class PlanBuilder {
public:
    /// Starts with the conversion of the input. `storage` is that of pictures between filters.
    PlanBuilder(const Engine& engine, const VideoFormat& input, Storage storage, ChromaResampling chroma);

    [[nodiscard]] const Engine& engine() const { return engine_; }
    /// The layout of pictures between filters.
    [[nodiscard]] Layout working_layout() const { return working_layout_; }
    [[nodiscard]] Plan& plan() { return plan_; }
    [[nodiscard]] const SurfaceSpec& spec(int intermediate) const { return intermediates_[intermediate]; }

    SideInputOpener open_side_input;

    // Each of these returns an intermediate.

    int add_intermediate(Size size, Layout layout);
    /// Has the open pass store the current picture. Only a later pass can read it for the same frame.
    int store(Layout layout);
    /// The same, for a filter that reads the frame before. The first frame gets itself as the one before.
    int store_with_history(Layout layout);
    /// For a filter that reads its own output for the frame before. The first frame gets the current picture
    /// instead. The caller must have the filter's output written to it.
    int add_feedback(Layout layout);
    /// Stores the current picture, and ends the open pass.
    int finish_pass(Layout layout);
    /// Adds a pass that copies an intermediate to `layout`, unless it has that already. No pass may be open.
    int convert(int intermediate, Layout layout);
    /// Adds a side input, and takes over the passes of `conversion`, which was built for its frames.
    /// Returns that builder's current picture. This builder's open pass stays open, and may read it.
    int add_side_input(std::shared_ptr<SideInput> source, PlanBuilder conversion, Layout layout);

    /// Has the open pass store the current picture in an intermediate that exists already.
    void store_in(int intermediate);
    /// Returns the open pass, opening one if need be, for steps that change the current picture.
    LanePass& extend_pass();
    /// Opens a pass that starts with no picture, and computes one from intermediates.
    LanePass& begin_pass(Size size);
    /// Adds a complete pass, which leaves the current picture in `result`.
    void add_pass(Pass pass, int result);
    /// Opens a pass that converts the input to RGBA. It must come before any `add_delay`.
    void read_input();
    /// Makes the result of an earlier `finish_pass` the current picture again.
    void continue_from(int intermediate);
    /// Makes later passes run one frame behind, so that they can read the next frame of earlier results.
    void add_delay();
    /// Ends the open pass with the conversion to an output.
    void write_output(const VideoFormat& format);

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
    void initialise_history(int intermediate);

    const Engine& engine_;
    Layout working_layout_;
    ChromaResampling chroma_;
    Plan plan_;
    std::vector<SurfaceSpec> intermediates_;
    std::set<int> with_history_; ///< The intermediates that `initialise_history` was called for.

    Size size_; ///< Of the current picture.
    std::optional<LanePass> open_;
    std::optional<int> stored_; ///< The intermediate with the current picture. Set whenever no pass is open.
};

} // namespace pixelmill
