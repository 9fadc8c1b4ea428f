// The outputs that readers connect to.
#pragma once

#include "av/output/output_muxer.hpp"
#include "av/wire_format.hpp"
#include "daemon/outputs/client_set.hpp"

#include <atomic>
#include <map>
#include <set>

namespace pixelmill {

/// Serves the `frames` format. All readers are sent the same pixels, straight from the frame.
class FramesSocket final : public wire::FramesSink {
public:
    /// Throws Error.
    FramesSocket(Network& network, const Address& address, std::string pixels);

    /// Thread-safe.
    void finish() override { clients_.close(); }

    [[nodiscard]] OutputStatus status() const;

private:
    void send(const Frame& frame, const wire::Header& header, std::span<const std::uint8_t> pixels) override;

    ClientSet clients_;
    std::atomic<std::int64_t> dropped_ = 0;
    std::set<std::weak_ptr<Reader>, std::owner_less<>> started_; ///< The readers that have had a frame.
};

/// Serves mpegts, nut or y4m. Each reader has a muxer of its own, so what it gets starts with the headers
/// and a keyframe, and stays well-formed when it loses frames.
class ContainerSocket final : public PacketSink {
public:
    /// `format` is a muxer's name. Throws Error.
    ContainerSocket(Network& network, const Address& address, const std::string& format, bool audio);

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
    ClientSet clients_;
    std::mutex mutex_;
    std::map<std::shared_ptr<Reader>, Client> by_reader_;
    OutputStatus status_;
};

} // namespace pixelmill
