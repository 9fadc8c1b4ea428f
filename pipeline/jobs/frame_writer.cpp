#include "jobs/frame_writer.hpp"

#include "core/array_pixels.hpp"
#include "jobs/run_job.hpp"

namespace pixelmill {
namespace {

/// The program may have hidden something in the frames, which a thumbnail would show.
OutputOptions as_masked(OutputOptions output) {
    output.masked = true;
    return output;
}

SourceInfo as_recorded(SourceInfo info) {
    info.live = false;
    return info;
}

/// No encoder takes floats. They count as 8 bits, so that they give the usual H.264.
VideoFormat without_floats(VideoFormat format) {
    if (format.pixels.depth == float_depth)
        format.pixels = array_pixels(format.pixels.has_alpha()                         ? 4
                                     : format.pixels.model == PixelFormat::Model::grey ? 1
                                                                                       : 3,
                                     8, ChannelOrder::rgb);
    return format;
}

} // namespace

FrameWriter::FrameWriter(const Engine& engine, const Job& job, FrameOrigin origin)
    : origin_(std::move(origin)),
      sink_(open_output(as_masked(job.output), with_output_rate(origin_.info, job))),
      filter_(engine, job, as_recorded(origin_.info),
              [this](const VideoFormat& offered) { return sink_->accept(without_floats(offered)); }) {
    if (!origin_.packets)
        side_tracks_.emplace(origin_.input, origin_.info,
                             [this](const PacketPtr& packet) { sink_->write_packet(packet); });
}

void FrameWriter::write(Frame frame, const Filter::Values& values) {
    const FrameProperties properties = frame.properties;
    if (properties.time < Time{} || (last_ && properties.time <= last_->time))
        throw UsageError("a frame has the time {:.4f} s, but times must rise from 0",
                         to_seconds(properties.time));
    encode(filter_.filter(std::move(frame), values));
    last_ = properties;
}

void FrameWriter::encode(const std::vector<PlacedFrame>& frames) {
    for (const auto& [frame, placement] : frames) {
        carry_past(frame.properties.time);
        if (!sink_->full())
            sink_->write(frame);
    }
}

void FrameWriter::carry_past(Time time) {
    if (side_tracks_)
        return side_tracks_->carry_past(time);
    while (const std::optional<PacketPtr> packet = origin_.packets->try_pop())
        sink_->write_packet(*packet);
}

void FrameWriter::finish(bool whole) {
    encode(filter_.drain());
    if (last_)
        carry_past(whole ? Time::max() : last_->time + last_->duration);
    sink_->finish();
}

} // namespace pixelmill
