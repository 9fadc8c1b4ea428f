#pragma once

#include "daemon/workers/messages.hpp"

namespace pixelmill {

/// In the supervisor: the sinks of one stream, by the numbers that workers know them by. Whichever worker or
/// thread the frames come from, each sink gets them one at a time and with rising times. Thread-safe.
class SinkSet {
public:
    /// See message::Output for `link`. After `finish`, the sink is finished at once.
    void add(const std::shared_ptr<Sink>& sink, std::uint64_t link);
    /// The sink gets no frame afterwards.
    void remove(const std::shared_ptr<Sink>& sink);
    /// Finishes and removes all.
    void finish();
    /// Takes sinks again after `finish`.
    void reopen();
    [[nodiscard]] std::vector<message::Output> outputs() const;
    [[nodiscard]] std::vector<std::uint64_t> idle_outputs() const;

    /// Calls Sink::accept. An output that has been removed accepts anything.
    VideoFormat accept(std::uint64_t output, const VideoFormat& offered);
    /// Throws Error if the frame is of a kind that one of these outputs has not asked for.
    void require_accepted(const Frame& frame, const std::vector<std::uint64_t>& outputs) const;

    void write(Frame frame, const std::vector<std::uint64_t>& outputs);
    /// Gives each sink "no signal" in place of a frame of the input, in the format that it got last.
    void write_no_signal(const Frame& input, const Generation& generation);
    void write_packet(const PacketPtr& packet) const;

    /// Of the latest frame that was written.
    [[nodiscard]] FrameProperties latest() const;

private:
    struct Entry {
        std::shared_ptr<Sink> sink;
        std::uint64_t link = 0;
        std::vector<PixelFormat> accepted;
        Time time = Time::min();           ///< Of its latest frame.
        std::optional<VideoFormat> format; ///< Of its latest frame from a worker.
        std::optional<Frame> no_signal;    ///< Until the next frame from a worker.
        VideoFormat no_signal_input;       ///< What `no_signal` stands in for.
    };

    void write_to(Entry& entry, const Frame& frame);

    mutable std::mutex mutex_;
    std::map<std::uint64_t, Entry> entries_;
    bool finished_ = false;
    FrameProperties latest_{.time = Time::min(), .index = -1};
};

} // namespace pixelmill
