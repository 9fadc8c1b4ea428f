#include "daemon/events/event_recording.hpp"

namespace pixelmill {
namespace {

/// Added at both ends. A packet's time is rounded, and can be a few frames before its picture is shown.
constexpr Time packet_time_margin = std::chrono::milliseconds(250);
/// How long after an event's end its last packets are waited for. None come from a camera that is down.
constexpr Time longest_packet_lag = std::chrono::seconds(2);
constexpr Time file_expiry_interval = std::chrono::minutes(1);
/// Each writer that is stuck on a disk holds its packets in memory.
constexpr std::size_t most_closing_writers = 2;

} // namespace

EventRecording::EventRecording(EventHub& hub, std::string stream, const OutputSettings& settings,
                               OutputOptions target, std::shared_ptr<RecordingFiles> files)
    : hub_(hub), stream_(std::move(stream)), before_(from_seconds(settings.before)),
      segment_(from_seconds(settings.segment_seconds)), target_(std::move(target)), files_(std::move(files)) {
}

void EventRecording::advance(const FrameProperties& frame, std::optional<EventId> event) {
    const std::scoped_lock lock(mutex_);
    history_.forget_before(frame.time - before_ - packet_time_margin);
    forget_ended_writers();
    expire_files_if_due();
    if (event && event != event_ && !finished_)
        start_writer(frame, *event);
    else if (!event && writer_ && !end_)
        end_ = frame.time + packet_time_margin;
    else if (end_ && frame.time > *end_ + longest_packet_lag)
        close_writer();
}

void EventRecording::forget_up_to(Time time) {
    const std::scoped_lock lock(mutex_);
    history_.start_again_at(time);
}

void EventRecording::start_writer(const FrameProperties& frame, EventId event) {
    close_writer();
    if (closing_.size() > most_closing_writers) {
        past_.error = "the recordings of earlier events have not been written yet";
        return;
    }
    const auto file = std::make_shared<std::filesystem::path>();
    const auto next_file = [files = files_, file, target = target_]() mutable {
        *file = files->next();
        target.location = "file:" + file->native();
        return target;
    };
    const auto add_clip = [&hub = hub_, event, file, root = files_->root(), frame](Time start) {
        hub.add_clip(event, {.file = *file, .root = root, .start = frame.decoded_at + (start - frame.time)});
    };
    writer_ = std::make_unique<ContainerWriter>(stream_, next_file,
                                                ContainerWriterOptions{.segment = segment_,
                                                                       .first_packets = history_.packets(),
                                                                       .on_start = add_clip});
    event_ = event;
}

void EventRecording::close_writer() {
    if (writer_) {
        writer_->finish();
        closing_.push_back(std::move(writer_));
    }
    event_.reset();
    end_.reset();
}

void EventRecording::forget_ended_writers() {
    std::erase_if(closing_, [&](const auto& writer) {
        if (!writer->ended())
            return false;
        const OutputStatus status = writer->status();
        past_.dropped += status.dropped;
        past_.error = status.error;
        return true;
    });
}

/// A recording deletes old files when it starts a new one, and there may be no event for days.
void EventRecording::expire_files_if_due() {
    const bool running = expiry_.valid() && expiry_.wait_for(Time{}) != std::future_status::ready;
    if (running || writer_ || Clock::now() < expire_at_)
        return;
    expire_at_ = Clock::now() + file_expiry_interval;
    expiry_ = std::async(std::launch::async, &RecordingFiles::expire, files_);
}

PacketSink::Demand EventRecording::demand() {
    const std::scoped_lock lock(mutex_);
    const Demand own = history_.empty() ? Demand::keyframe : Demand::packets;
    return writer_ ? std::max(own, writer_->demand()) : own;
}

void EventRecording::send(const LivePacket& packet) {
    const std::scoped_lock lock(mutex_);
    history_.add(packet);
    if (end_ && packet.kind != LivePacket::Kind::audio && packet.time > *end_)
        close_writer();
    if (writer_)
        writer_->send(packet);
}

void EventRecording::finish() {
    const std::scoped_lock lock(mutex_);
    finished_ = true;
    close_writer();
}

OutputStatus EventRecording::status() {
    const std::scoped_lock lock(mutex_);
    OutputStatus status = writer_ ? writer_->status() : OutputStatus{.error = past_.error};
    status.dropped += past_.dropped;
    status.working = status.error.empty();
    return status;
}

} // namespace pixelmill
