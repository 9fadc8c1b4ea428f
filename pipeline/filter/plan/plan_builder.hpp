#pragma once

#include "filter/plan/lane_pass.hpp"

#include <set>

namespace pixelmill {

/// How a picture lies on the device, whatever its size.
struct Layout {
    Texel texel = Texel::rgba8;
    Storage storage = Storage::framed;
    bool operator==(const Layout&) const = default;
};

/// A plan in the making. It follows "the picture": the result of all that has been added so far.
/// The picture flows through an open pass for as long as it can, and is stored only when something needs
/// that.
class PlanBuilder {
public:
    /// Starts with the conversion of the input. `storage` is that of pictures between filters.
    PlanBuilder(const Engine& engine, const VideoFormat& input, Storage storage, ChromaResampling chroma);

    [[nodiscard]] const Engine& engine() const { return engine_; }
    [[nodiscard]] Layout working() const { return working_; }
    [[nodiscard]] Plan& plan() { return plan_; }
    [[nodiscard]] const SurfaceSpec& spec(int track) const { return tracks_[track]; }

    int add_track(Size size, Layout layout);
    /// A track that holds the picture. Its current frame can be read only by a later pass.
    int keep(Layout layout);
    /// The same, for a track whose earlier frame is read. Before the first frame, it holds that frame.
    int remember(Layout layout);
    /// A new track that holds the picture before the first frame. The caller has it written.
    int add_primed_track(Layout layout);
    void keep_in(int track);
    /// Another track's pictures in `layout`. No pass may be open.
    int convert(int track, Layout layout);

    /// The open pass, for steps that change the picture.
    LanePass& change();
    /// Keeps the picture, ends the open pass, and returns the track.
    int settle(Layout layout);
    /// Opens a pass that makes the picture anew, from tracks.
    LanePass& begin(Size size);
    /// Adds a finished pass that leaves the picture in `track`.
    void add(Pass pass, int track);
    /// Opens a pass that converts the input. The plan must not have fallen behind.
    void read_input();
    /// Goes back to a picture that was settled.
    void resume(int track);
    /// Later passes run one frame behind, so that they can read the next frame of earlier tracks.
    void fall_behind();
    /// Ends the open pass in the conversion to an output.
    void write(const VideoFormat& format);

    [[nodiscard]] bool has_image_beyond(Size limit) const;
    Plan finish() &&;

private:
    LanePass& open();
    void prime(int track);
    void emit(const LanePass& pass, bool primes = false);

    const Engine& engine_;
    Layout working_;
    ChromaResampling chroma_;
    Plan plan_;
    std::vector<SurfaceSpec> tracks_;
    std::set<int> primed_;

    Size size_;
    std::optional<LanePass> open_;
    std::optional<int> kept_; ///< The track that holds the picture. With no open pass, there is one.
};

} // namespace pixelmill
