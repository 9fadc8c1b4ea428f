#include "daemon/outputs/container_socket.hpp"

#include "core/error.hpp"

namespace pixelmill {

ContainerSocket::ContainerSocket(Network& network, const Address& address, const std::string& format,
                                 bool audio)
    : target_{.format = format, .name = address.text(), .profile = OutputProfile::live, .audio = audio},
      clients_(network, address,
               {.bytes = 16 << 20, .age = std::chrono::seconds(1), .when_full = WhenFull::grow}) {}

PacketSink::Demand ContainerSocket::demand() {
    const std::scoped_lock lock(mutex_);
    update_viewers();
    if (viewers_.empty())
        return Demand::nothing;
    const bool newcomer =
        std::ranges::any_of(viewers_, [](const auto& entry) { return !entry.second.muxer; });
    return newcomer ? Demand::keyframe : Demand::packets;
}

void ContainerSocket::update_viewers() {
    std::erase_if(viewers_, [](const auto& entry) { return !entry.first->connected(); });
    for (const auto& reader : clients_.readers())
        viewers_.try_emplace(reader);
}

void ContainerSocket::send(const LivePacket& packet) {
    const std::scoped_lock lock(mutex_);
    // One that came while a change of size was under way can only start again.
    std::erase_if(viewers_, [&](const auto& entry) {
        const auto& muxer = entry.second.muxer;
        const bool stranded = muxer && target_.format != "mpegts" &&
                              !interchangeable(muxer->live_tracks()->video.get(), packet.tracks->video.get());
        if (stranded)
            clients_.expel(entry.first);
        return stranded;
    });
    for (auto& [reader, viewer] : viewers_) {
        try {
            send_to(*reader, viewer, packet);
        } catch (const Error& error) {
            viewer.skipping = true;
            status_.error = error.what();
        }
    }
}

void ContainerSocket::send_to(Reader& reader, Viewer& viewer, const LivePacket& packet) {
    const bool keyframe = packet.kind == LivePacket::Kind::keyframe;
    viewer.skipping = reader.behind() || (viewer.skipping && !packet.can_start());
    if (viewer.skipping) {
        status_.dropped += viewer.muxer && packet.kind != LivePacket::Kind::audio ? 1 : 0;
        return;
    }

    if (!viewer.muxer)
        viewer.origin = packet.time;
    // Only MPEG-TS can start afresh in the middle. The others are given frames of one size.
    if (!viewer.muxer ||
        (keyframe && target_.format == "mpegts" && viewer.muxer->live_tracks() != packet.tracks))
        viewer.muxer.emplace(target_, packet.tracks, viewer.origin);
    viewer.muxer->write(packet);
    reader.send({.head = viewer.muxer->take_bytes()});
    status_.error.clear();
}

void ContainerSocket::finish() {
    clients_.dismiss();
    const std::scoped_lock lock(mutex_);
    viewers_.clear();
}

OutputStatus ContainerSocket::status() {
    const std::scoped_lock lock(mutex_);
    status_.readers = static_cast<int>(clients_.readers().size());
    status_.working = status_.error.empty();
    return status_;
}

} // namespace pixelmill
