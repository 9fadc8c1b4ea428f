#pragma once

#include "av/output/output_muxer.hpp"
#include "daemon/outputs/client_set.hpp"

#include <map>

namespace pixelmill {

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
    struct Viewer {
        std::optional<OutputMuxer> muxer;
        Time origin{};
        bool skipping = true; ///< Until the next keyframe.
    };

    void update_viewers();
    void send_to(Reader& reader, Viewer& viewer, const LivePacket& packet);

    const OutputOptions target_;
    ClientSet clients_;
    std::mutex mutex_;
    std::map<std::shared_ptr<Reader>, Viewer> viewers_;
    OutputStatus status_;
};

} // namespace pixelmill
