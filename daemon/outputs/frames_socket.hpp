#pragma once

#include "av/output/packet_sink.hpp"
#include "core/sink.hpp"
#include "daemon/outputs/client_set.hpp"

#include <atomic>
#include <set>

namespace pixelmill {

/// Serves the `frames` format. All readers are sent the same pixels, straight from the frame.
class FramesSocket final : public Sink {
public:
    /// Throws Error.
    FramesSocket(Network& network, const Address& address, std::string pixels);

    [[nodiscard]] VideoFormat accept(const VideoFormat& offered) override;
    void write(const Frame& frame) override;
    /// Thread-safe.
    void finish() override { clients_.dismiss(); }

    [[nodiscard]] OutputStatus status() const;

private:
    const std::string pixels_;
    ClientSet clients_;
    std::atomic<std::int64_t> dropped_ = 0;
    std::set<std::weak_ptr<Reader>, std::owner_less<>> started_; ///< The readers that have had a frame.
    std::int64_t last_sequence_ = -1;
    std::int64_t index_to_sequence_ = 0; ///< A stream's indexes start anew when it is restarted.
};

} // namespace pixelmill
