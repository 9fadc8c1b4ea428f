#include "live/packet_copier.hpp"

#include "av/input/coded_picture.hpp"
#include "av/output/parameter_sets.hpp"
#include "core/error.hpp"

#include <spdlog/spdlog.h>

namespace pixelmill {

CopyingSink::CopyingSink(std::string stream, std::shared_ptr<PacketSink> target, std::string format)
    : stream_(std::move(stream)), target_(std::move(target)), format_(std::move(format)) {}

void CopyingSink::allow_copying(bool allowed) {
    const std::scoped_lock lock(mutex_);
    allowed_ = allowed;
    if (!allowed)
        fall_back("its filters may change the picture");
}

bool CopyingSink::needs_encoder() const {
    const std::scoped_lock lock(mutex_);
    return encodes();
}

void CopyingSink::send_copy(LivePacket packet) {
    const std::scoped_lock lock(mutex_);
    if (!allowed_)
        return;
    if (packet.kind == LivePacket::Kind::keyframe) {
        if (!can_copy_into(format_, *packet.tracks->video))
            return fall_back(fmt::format("{} cannot hold the input's codec", format_));
        if (std::exchange(feed_, Feed::camera) != Feed::camera)
            generation_ =
                Generation::create(0); // It stays in this process, and so needs no number of its own.
    }
    if (feed_ != Feed::camera)
        return;
    std::ignore = target_->demand(); // A socket takes on its new readers when it is asked.
    packet.generation = generation_;
    pass_on(packet);
}

void CopyingSink::cannot_copy(const std::string& cause) {
    const std::scoped_lock lock(mutex_);
    fall_back(cause);
}

void CopyingSink::fall_back(const std::string& cause) {
    generation_.mark_outdated();
    if (encodes())
        return;
    spdlog::warn("{}: encoding in place of codec = \"copy\", since {}", stream_, cause);
    feed_ = Feed::encoder_soon;
}

PacketSink::Demand CopyingSink::demand() {
    const std::scoped_lock lock(mutex_);
    const Demand wanted = encodes() ? target_->demand() : Demand::nothing;
    return wanted != Demand::nothing && feed_ == Feed::encoder_soon ? Demand::keyframe : wanted;
}

void CopyingSink::send(const LivePacket& packet) {
    const std::scoped_lock lock(mutex_);
    // The camera's packets run ahead of the frames, so the encoder may first repeat a few.
    if (feed_ == Feed::encoder_soon && packet.can_start() && packet.time > last_time_)
        feed_ = Feed::encoder;
    // A reader may have got its header while the camera's packets were copied.
    if (feed_ == Feed::encoder)
        pass_on(packet.kind == LivePacket::Kind::keyframe ? with_parameter_sets(packet) : packet);
}

void CopyingSink::pass_on(const LivePacket& packet) {
    if (packet.kind != LivePacket::Kind::audio)
        last_time_ = packet.time;
    target_->send(packet);
}

OutputStatus CopyingSink::status() {
    OutputStatus status = target_->status();
    status.copying = !needs_encoder();
    return status;
}

void PacketCopier::set_sinks(std::vector<std::shared_ptr<CopyingSink>> sinks) {
    const std::scoped_lock lock(mutex_);
    sinks_.swap(sinks);
}

void PacketCopier::write(const Frame& frame) {
    const std::scoped_lock lock(mutex_);
    if (sinks_.empty() || frame.properties.placeholder)
        return;
    try {
        if (!coded_picture_of(frame))
            throw Error("the input is no compressed video");
        if (const auto packet = session_.copy(frame, audio_()))
            for (const auto& sink : sinks_)
                sink->send_copy(*packet);
    } catch (const Error& error) {
        for (const auto& sink : sinks_)
            sink->cannot_copy(error.what());
    }
}

void PacketCopier::write_packet(const PacketPtr& packet) {
    const std::scoped_lock lock(mutex_);
    if (const auto audio = session_.copy_audio(packet))
        for (const auto& sink : sinks_)
            sink->send_copy(*audio);
}

void PacketCopier::finish() {
    const std::scoped_lock lock(mutex_);
    for (const auto& sink : sinks_)
        if (!sink->needs_encoder())
            sink->finish();
}

} // namespace pixelmill
