#pragma once

#include "av/input/side_track_feeder.hpp"
#include "jobs/frame_filter.hpp"

namespace pixelmill {

/// Filters and encodes frames that a program hands in, as `run` would. Without `finish` it leaves no file.
///
/// For one thread at a time. Its functions throw Error.
class FrameWriter {
public:
    /// The job's input is not used. The output gets the other tracks and the tags of `origin`, whose input
    /// may be empty.
    FrameWriter(const Engine& engine, const Job& job, FrameOrigin origin);

    /// As FrameFilter::filter. Times must rise.
    void write(Frame frame, const Filter::Values& values);
    /// The other tracks end with the last frame, unless `whole` says that it was the origin's last.
    void finish(bool whole);

private:
    void encode(const std::vector<PlacedFrame>& frames);
    void carry_past(Time time);

    const FrameOrigin origin_;
    const std::unique_ptr<Sink> sink_;
    FrameFilter filter_;
    std::optional<SideTrackFeeder> side_tracks_;
    std::optional<FrameProperties> last_;
};

} // namespace pixelmill
