#include "daemon/outputs/socket_sinks.hpp"

#include "av/output/parameter_sets.hpp"
#include "av/wire_format.hpp"
#include "core/error.hpp"
#include "daemon/outputs/shared_socket.hpp"

#include <atomic>

namespace pixelmill {
namespace {

/// Sends one message for each frame to all readers of a socket. A slow reader loses the oldest messages.
class Broadcast {
public:
    Broadcast(Network& network, const Address& address, std::size_t queued_bytes, Time queued_time) {
        const QueuePolicy policy{
            .bytes = queued_bytes, .age = queued_time, .when_full = WhenFull::drop_oldest};
        clients_.listen(network, address, [&network, policy](Descriptor connection) {
            return network.reader(std::move(connection), policy);
        });
    }

    /// `make_message` is called only if there is a reader.
    void send(const Generation& generation, const std::function<Message()>& make_message) {
        const auto readers = clients_.recipients(generation);
        const Message message = readers.empty() ? Message{} : make_message();
        for (const auto& reader : readers)
            dropped_ += reader->send(message);
    }

    void close() { clients_.close(); }

    [[nodiscard]] OutputStatus status() const {
        return {.readers = static_cast<int>(clients_.readers().size()), .dropped = dropped_};
    }

private:
    ClientSet<Reader> clients_;
    std::atomic<std::int64_t> dropped_ = 0;
};

/// Serves the `frames` format. All readers are sent the same pixels, straight from the frame.
class FramesSocket final : public wire::FramesSink {
public:
    FramesSocket(Network& network, const Address& address, std::string pixels)
        : FramesSink(std::move(pixels)),
          broadcast_(network, address, 32 << 20, std::chrono::milliseconds(500)) {}

    [[nodiscard]] bool idle() const override { return status().readers == 0; }
    void finish() override { broadcast_.close(); }
    [[nodiscard]] OutputStatus status() const { return broadcast_.status(); }

private:
    void send(const Frame& frame, const wire::Header& header, std::span<const std::uint8_t> pixels) override {
        broadcast_.send(frame.side_data.generation, [&] {
            return Message{.head = {header.begin(), header.end()}, .body = pixels, .owner = frame.memory};
        });
    }

    Broadcast broadcast_;
};

/// Serves the `results` format: a line of JSON for each frame of the camera.
class ResultsSocket final : public ResultsSink {
public:
    ResultsSocket(Network& network, const Address& address)
        : broadcast_(network, address, 4 << 20, std::chrono::seconds(10)) {}

    void write(const Frame& frame) override {
        if (!frame.properties.placeholder)
            broadcast_.send(frame.side_data.generation,
                            [&] { return Message{.head = wire::results_json(frame) + '\n'}; });
    }

    void finish() override { broadcast_.close(); }
    [[nodiscard]] OutputStatus status() const { return broadcast_.status(); }

private:
    Broadcast broadcast_;
};

template <typename Socket>
DirectSocket as_direct_socket(const std::shared_ptr<Socket>& socket) {
    return {socket, [socket] { return socket->status(); }};
}

} // namespace

DirectSocket open_direct_socket(Network& network, const Address& address, const OutputSettings& settings) {
    if (settings.format == "results")
        return as_direct_socket(std::make_shared<ResultsSocket>(network, address));
    if (settings.format == "shared")
        return as_direct_socket(std::make_shared<SharedSocket>(network, address, settings.pixels));
    return as_direct_socket(std::make_shared<FramesSocket>(network, address, settings.pixels));
}

ContainerSocket::ContainerSocket(std::string name, std::string format, bool audio)
    : target_{.format = std::move(format),
              .name = std::move(name),
              .profile = OutputProfile::live,
              .audio = audio} {}

ContainerSocket::ContainerSocket(Network& network, const Address& address, std::string format, bool audio)
    : ContainerSocket(address.text(), std::move(format), audio) {
    clients_.listen(network, address, [&network](Descriptor connection) {
        return network.reader(std::move(connection), queue_policy);
    });
}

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
            muxer && target_.format != "mpegts" && target_.format != "mp4" &&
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
    // The encoder is replaced when the size or the rate changes, as it does for "no signal". MPEG-TS then
    // starts afresh, and MP4 gets the new encoder's headers with its keyframes. The others keep one size.
    if (!client.muxer ||
        (keyframe && target_.format == "mpegts" && client.muxer->live_tracks() != packet.tracks))
        client.muxer.emplace(target_, packet.tracks, client.origin);
    const bool new_encoder = client.muxer->live_tracks()->video != packet.tracks->video;
    client.muxer->write(keyframe && new_encoder && target_.format == "mp4" ? with_parameter_sets(packet)
                                                                           : packet);
    if (std::string bytes = client.muxer->take_bytes(); !bytes.empty())
        reader.send({.head = std::move(bytes)});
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
