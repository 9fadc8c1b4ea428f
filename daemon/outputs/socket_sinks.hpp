// The outputs that readers connect to.
#pragma once

#include "av/output/output_muxer.hpp"
#include "config/settings.hpp"
#include "daemon/outputs/client_set.hpp"

#include <map>

namespace pixelmill {

/// A socket that takes a stream's frames with no encoder in between.
struct DirectSocket {
    std::shared_ptr<Sink> sink;           ///< Its `finish` is thread-safe.
    std::function<OutputStatus()> status; ///< Thread-safe.
};

/// Serves the format `frames`, `shared` or `results`. Throws Error.
DirectSocket open_direct_socket(Network& network, const Address& address, const OutputSettings& settings);

/// Serves mpegts, nut, y4m or mp4. Each reader has a muxer of its own, so what it gets starts with the
/// headers and a keyframe, and stays well-formed when it loses frames.
class ContainerSocket final : public PacketSink {
public:
    /// A reader whose queue is full loses frames up to the next keyframe.
    static constexpr QueuePolicy queue_policy{
        .bytes = 16 << 20, .age = std::chrono::seconds(1), .when_full = WhenFull::grow};

    /// For readers that come through `add`. `format` is a muxer's name, and `name` is for messages.
    ContainerSocket(std::string name, std::string format, bool audio);
    /// For readers that connect to `address`. Throws Error.
    ContainerSocket(Network& network, const Address& address, std::string format, bool audio);

    /// Returns false if there are too many readers, or the output has ended.
    bool add(std::shared_ptr<Reader> reader) { return clients_.add(std::move(reader)); }
    [[nodiscard]] bool empty() const { return clients_.readers().empty(); }

    [[nodiscard]] Demand demand() override;
    void send(const LivePacket& packet) override;
    void finish() override;
    [[nodiscard]] OutputStatus status() override;

private:
    struct Client {
        std::optional<OutputMuxer> muxer;
        Time origin{};
        bool skipping = true; ///< Until the next keyframe.
    };

    void update_clients();
    void send_to(Reader& reader, Client& client, const LivePacket& packet);

    const OutputOptions target_;
    ClientSet<Reader> clients_;
    std::mutex mutex_;
    std::map<std::shared_ptr<Reader>, Client> by_reader_;
    OutputStatus status_;
};

} // namespace pixelmill
