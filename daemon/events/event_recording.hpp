#pragma once

#include "daemon/events/event_hub.hpp"
#include "daemon/outputs/recording_files.hpp"
#include "live/container_writer.hpp"
#include "live/packet_history.hpp"

#include <future>

namespace pixelmill {

/// A recording with `when`. It keeps the latest packets, and starts a writer with them for each event.
class EventRecording final : public PacketSink {
public:
    /// `target` lacks its location, which `files` supplies.
    EventRecording(EventHub& hub, std::string stream, const OutputSettings& settings, OutputOptions target,
                   std::shared_ptr<RecordingFiles> files);

    /// Says, for each frame in turn, which event it is part of. The frame's packet may come before or after.
    void advance(const FrameProperties& frame, std::optional<EventId> event);
    /// No later event's clip holds a picture from before this time.
    void forget_up_to(Time time);

    [[nodiscard]] Demand demand() override;
    void send(const LivePacket& packet) override;
    void finish() override;
    [[nodiscard]] OutputStatus status() override;

private:
    void start_writer(const FrameProperties& frame, EventId event);
    void close_writer();
    void forget_ended_writers();
    void expire_files_if_due();

    EventHub& hub_;
    const std::string stream_;
    const Time before_;
    const Time segment_;
    const OutputOptions target_;
    const std::shared_ptr<RecordingFiles> files_;

    std::mutex mutex_;
    PacketHistory history_;
    std::unique_ptr<ContainerWriter> writer_;
    std::optional<EventId> event_;                          ///< The one that `writer_` is for.
    std::optional<Time> end_;                               ///< Of that event, once it is known.
    std::vector<std::unique_ptr<ContainerWriter>> closing_; ///< Writers that still have packets to write.
    OutputStatus past_;                                     ///< Of the writers that have ended.
    Clock::time_point expire_at_;
    std::future<void> expiry_;
    bool finished_ = false;
};

} // namespace pixelmill
