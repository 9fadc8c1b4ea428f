#pragma once

#include "av/output/packet_sink.hpp"
#include "av/wire_format.hpp"
#include "daemon/outputs/client_set.hpp"

#include <atomic>
#include <set>

namespace pixelmill {

/// Serves the `frames` format. All readers are sent the same pixels, straight from the frame.
class FramesSocket final : public wire::FramesSink {
public:
    /// Throws Error.
    FramesSocket(Network& network, const Address& address, std::string pixels);

    /// Thread-safe.
    void finish() override { clients_.dismiss(); }

    [[nodiscard]] OutputStatus status() const;

private:
    void send(const Frame& frame, const wire::Header& header, std::span<const std::uint8_t> pixels) override;

    ClientSet clients_;
    std::atomic<std::int64_t> dropped_ = 0;
    std::set<std::weak_ptr<Reader>, std::owner_less<>> started_; ///< The readers that have had a frame.
};

} // namespace pixelmill
