#pragma once

#include "core/source.hpp"

namespace pixelmill {

/// Takes filtered frames. A sink that is destroyed before `finish` leaves no broken output behind.
class Sink {
public:
    virtual ~Sink() = default;

    /// If not, `write` gets frames with their properties and side data, but with no pixels or format. The
    /// answer never changes.
    [[nodiscard]] virtual bool wants_pictures() const { return true; }

    /// Whether `write` takes planes that lie anywhere, with any stride. It may then get a decoder's own
    /// frames.
    [[nodiscard]] virtual bool takes_any_strides() const { return false; }

    /// Says what `write` wants, when the chain yields `offered` (upright, in the source's pixels).
    /// Asked for every new plan, from any thread and while `write` runs. The device provides:
    /// - any pixels, matrix and range; start from `offered.stored_as(...)`;
    /// - SDR for HDR, and progressive frames for interlaced ones;
    /// - a size rounded up to even, by repeating the last row and column;
    /// - any other size, by scaling the picture in its own shape onto black.
    [[nodiscard]] virtual VideoFormat accept(const VideoFormat& offered) = 0;

    /// The frame is packed (see `packed_planes`) unless it `takes_any_strides`, and may be kept. Called in
    /// order, by one thread.
    virtual void write(const Frame& frame) = 0;

    /// Takes an audio, subtitle or data packet. The reading thread calls it, so it runs at the same time as
    /// `write` and a few frames ahead of it.
    virtual void write_packet(const PacketPtr& /*packet*/) {}

    /// Whether nobody would see a frame at the moment, so that a live stream may leave frames out. Never
    /// called while `write` runs.
    [[nodiscard]] virtual bool idle() const { return false; }

    /// Whether it needs no more frames, as a still picture after the first. Asked by the thread that writes.
    [[nodiscard]] virtual bool full() const { return false; }

    /// Called once, after the last frame and packet.
    virtual void finish() {}
};

/// A sink that wants only each frame's results, so that no picture is converted or downloaded for it.
class ResultsSink : public Sink {
public:
    [[nodiscard]] bool wants_pictures() const final { return false; }
    [[nodiscard]] bool takes_any_strides() const final { return true; }
    [[nodiscard]] VideoFormat accept(const VideoFormat& offered) final { return offered; }
};

} // namespace pixelmill
