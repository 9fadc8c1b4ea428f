#include "av/input/arrival_watch.hpp"

#include <span>
#include <thread>

namespace pixelmill {
namespace {

/// How often a device that has no frame yet is asked again.
constexpr Time device_poll_interval = std::chrono::milliseconds(2);

} // namespace

int ArrivalWatch::probe(AVFormatContext& context) {
    watched_ = &context;
    const int result = avformat_find_stream_info(&context, nullptr);
    watched_ = nullptr;
    return result;
}

int ArrivalWatch::read(AVFormatContext& context, AVPacket& packet) {
    watched_ = &context;
    int result = 0;
    while ((result = av_read_frame(&context, &packet)) == AVERROR(EAGAIN) && !interrupt_.due())
        std::this_thread::sleep_for(device_poll_interval);
    note_arrivals();
    watched_ = nullptr;
    return result;
}

std::string ArrivalWatch::timeout_cause() const {
    if (interrupt_.near_deadline(video_arrived_))
        return video_does_not_decode;
    if (interrupt_.near_deadline(packet_arrived_))
        return "it sends audio or data, but no video";
    return packet_arrived_ == Clock::time_point() ? "it does not answer" : "it has stopped sending";
}

int ArrivalWatch::on_libav_poll(void* self) {
    auto& watch = *static_cast<ArrivalWatch*>(self);
    if (watch.watched_ && !watch.note_arrivals() && watch.watched_->flags & AVFMT_FLAG_NONBLOCK)
        std::this_thread::sleep_for(device_poll_interval); // Probing would ask the device again at once.
    return watch.interrupt_.due();
}

bool ArrivalWatch::note_arrivals() {
    // At the deadline libav gives up the packets that its parsers were holding, which arrived long before.
    if (interrupt_.timed_out())
        return true;
    bool any = false;
    for (AVStream* stream : std::span(watched_->streams, watched_->nb_streams)) {
        if (!(stream->event_flags & AVSTREAM_EVENT_FLAG_NEW_PACKETS))
            continue;
        stream->event_flags &= ~AVSTREAM_EVENT_FLAG_NEW_PACKETS;
        any = true;
        packet_arrived_ = Clock::now();
        if (stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO) {
            video_arrived_ = packet_arrived_;
            interrupt_.extend();
        }
    }
    return any;
}

} // namespace pixelmill
