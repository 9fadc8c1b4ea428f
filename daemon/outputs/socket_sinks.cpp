#include "daemon/outputs/socket_sinks.hpp"

#include "core/error.hpp"

namespace pixelmill {

FramesSocket::FramesSocket(Network& network, const Address& address, std::string pixels)
    : FramesSink(std::move(pixels)),
      clients_(
          network, address,
          {.bytes = 32 << 20, .age = std::chrono::milliseconds(500), .when_full = WhenFull::drop_oldest}) {}

void FramesSocket::send(const Frame& frame, const wire::Header& header,
                        std::span<const std::uint8_t> pixels) {
    const Message message{.head = {header.begin(), header.end()}, .body = pixels, .owner = frame.memory};
    auto readers = clients_.readers();
    if (frame.side_data.generation.outdated())
        std::erase_if(readers, [&](const auto& reader) { return !started_.contains(reader); });
    for (const auto& reader : readers)
        dropped_ += reader->send(message);
    started_ = {readers.begin(), readers.end()};
}

OutputStatus FramesSocket::status() const {
    return {.readers = static_cast<int>(clients_.readers().size()), .dropped = dropped_};
}

ContainerSocket::ContainerSocket(Network& network, const Address& address, const std::string& format,
                                 bool audio)
    : target_{.format = format, .name = address.text(), .profile = OutputProfile::live, .audio = audio},
      clients_(network, address,
               {.bytes = 16 << 20, .age = std::chrono::seconds(1), .when_full = WhenFull::grow}) {}

PacketSink::Demand ContainerSocket::demand() {
    const std::scoped_lock lock(mutex_);
    update_clients();
    if (by_reader_.empty())
        return Demand::nothing;
    const bool waits_to_start =
        std::ranges::any_of(by_reader_, [](const auto& entry) { return !entry.second.muxer; });
    return waits_to_start ? Demand::keyframe : Demand::packets;
}

void ContainerSocket::update_clients() {
    std::erase_if(by_reader_, [](const auto& entry) { return !entry.first->connected(); });
    for (const auto& reader : clients_.readers())
        by_reader_.try_emplace(reader);
}

void ContainerSocket::send(const LivePacket& packet) {
    const std::scoped_lock lock(mutex_);
    // A reader that connected during a change of size has the wrong header. Disconnect it, so that it starts
    // again.
    std::erase_if(by_reader_, [&](const auto& entry) {
        const auto& muxer = entry.second.muxer;
        const bool mismatched =
            muxer && target_.format != "mpegts" &&
            !interchangeable(muxer->live_tracks()->video.get(), packet.tracks->video.get());
        if (mismatched)
            clients_.remove(entry.first);
        return mismatched;
    });
    for (auto& [reader, client] : by_reader_) {
        try {
            send_to(*reader, client, packet);
        } catch (const Error& error) {
            client.skipping = true;
            status_.error = error.what();
        }
    }
}

void ContainerSocket::send_to(Reader& reader, Client& client, const LivePacket& packet) {
    const bool keyframe = packet.kind == LivePacket::Kind::keyframe;
    client.skipping = reader.behind() || (client.skipping && !packet.can_start());
    if (client.skipping) {
        status_.dropped += client.muxer && packet.kind != LivePacket::Kind::audio ? 1 : 0;
        return;
    }

    if (!client.muxer)
        client.origin = packet.time;
    // Only MPEG-TS can start afresh in the middle. The others are given frames of one size.
    if (!client.muxer ||
        (keyframe && target_.format == "mpegts" && client.muxer->live_tracks() != packet.tracks))
        client.muxer.emplace(target_, packet.tracks, client.origin);
    client.muxer->write(packet);
    reader.send({.head = client.muxer->take_bytes()});
    status_.error.clear();
}

void ContainerSocket::finish() {
    clients_.close();
    const std::scoped_lock lock(mutex_);
    by_reader_.clear();
}

OutputStatus ContainerSocket::status() {
    const std::scoped_lock lock(mutex_);
    status_.readers = static_cast<int>(clients_.readers().size());
    status_.working = status_.error.empty();
    return status_;
}

} // namespace pixelmill
