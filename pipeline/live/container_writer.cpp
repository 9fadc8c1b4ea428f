#include "live/container_writer.hpp"

#include "core/waiting.hpp"

#include <spdlog/spdlog.h>

namespace pixelmill {
namespace {

/// A keyframe that is meant for a segment's end can come slightly before it, because timestamps are rounded.
constexpr Time segment_tolerance = std::chrono::milliseconds(50);

QueuePolicy writer_queue_policy(const std::vector<LivePacket>& first_packets) {
    QueuePolicy policy{.items = 1024 + first_packets.size(), .bytes = 32 << 20, .when_full = WhenFull::grow};
    for (const LivePacket& packet : first_packets)
        policy.bytes += packet.bytes;
    return policy;
}

} // namespace

ContainerWriter::ContainerWriter(std::string stream, NextTarget next_target, ContainerWriterOptions options)
    : stream_(std::move(stream)), next_target_(std::move(next_target)), segment_(options.segment),
      on_start_(std::move(options.on_start)), queue_(writer_queue_policy(options.first_packets)) {
    for (const LivePacket& packet : options.first_packets)
        send(packet);
    thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
}

ContainerWriter::~ContainerWriter() {
    queue_.close();
    std::unique_lock lock(mutex_);
    ended_changed_.wait_for(lock, std::chrono::seconds(status_.working ? 1 : 0), [&] { return ended_; });
}

void ContainerWriter::send(const LivePacket& packet) {
    const std::scoped_lock lock(mutex_);
    skipping_ = queue_.full() || demand_ == Demand::nothing || (skipping_ && !packet.can_start());
    if (skipping_) {
        status_.dropped += packet.kind == LivePacket::Kind::audio ? 0 : 1;
        return;
    }
    if (packet.kind == LivePacket::Kind::keyframe)
        demand_ = Demand::packets;
    queue_.push(packet, packet.bytes);
}

OutputStatus ContainerWriter::status() {
    const std::scoped_lock lock(mutex_);
    return status_;
}

bool ContainerWriter::ended() {
    const std::scoped_lock lock(mutex_);
    return ended_;
}

void ContainerWriter::work(const std::stop_token& stop) {
    for (Backoff backoff; !stop.stop_requested();) {
        const auto started = Clock::now();
        try {
            write_containers(stop);
            break;
        } catch (const std::exception& error) {
            if (!stop.stop_requested())
                report(error.what());
        }
        demand_ = Demand::nothing;
        sleep_for(backoff.after(Clock::now() - started), stop);
        while (queue_.try_pop()) {
        }
        demand_ = Demand::keyframe;
    }
    const std::scoped_lock lock(mutex_);
    demand_ = Demand::nothing;
    ended_ = true;
    ended_changed_.notify_all();
}

void ContainerWriter::write_containers(const std::stop_token& stop) {
    std::optional<OutputMuxer> muxer;
    Time end = Time::max();
    while (const auto packet = queue_.pop()) {
        const bool keyframe = packet->kind == LivePacket::Kind::keyframe;
        if (keyframe && (!muxer || muxer->live_tracks() != packet->tracks || packet->time >= end)) {
            muxer.reset();
            muxer.emplace(next_target_(), packet->tracks, packet->time, stop);
            end = segment_ ? packet->time + *segment_ - segment_tolerance : Time::max();
            if (on_start_)
                on_start_(packet->time);
        }
        if (!muxer)
            continue;
        muxer->write(*packet);
        report({});
        if (packet->kind == LivePacket::Kind::frame && packet->time >= end)
            demand_ = Demand::keyframe;
    }
}

void ContainerWriter::report(const std::string& error) {
    const std::scoped_lock lock(mutex_);
    status_.working = error.empty();
    if (std::exchange(status_.error, error) == error)
        return;
    if (error.empty())
        spdlog::info("{}: the output works again", stream_);
    else
        spdlog::warn("{}: {}; trying again", stream_, error);
}

} // namespace pixelmill
