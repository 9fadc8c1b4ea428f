// The `shared` format of docs/protocol.md.
//
// A reader can keep a buffer mapped for ever, whatever it tells us. So the buffers here are not the
// pipeline's own, which also hold unfiltered pictures. Each belongs to one output, gets only copies of
// finished frames, and is replaced when the chain changes.
#pragma once

#include "av/output/packet_sink.hpp"
#include "av/wire_format.hpp"
#include "daemon/outputs/client_set.hpp"

#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace pixelmill {

/// Copies each frame into shared memory once, for all readers. It talks to them from `write`, with calls that
/// never block, so that no other thread has to wake up.
class SharedSocket final : public wire::FramesSink {
public:
    /// `address` is a socket file. Throws Error.
    SharedSocket(Network& network, const Address& address, std::string pixels);

    /// It takes frames to notice that buffers are no longer in use.
    [[nodiscard]] bool idle() const override {
        return clients_.readers().empty() && std::ranges::count(buffers_, nullptr) == std::ssize(buffers_);
    }

    // These two are thread-safe.
    void finish() override { clients_.close(); }
    [[nodiscard]] OutputStatus status() const;

private:
    struct Buffer;
    class Borrower;

    void send(const Frame& frame, const wire::Header& header, std::span<const std::uint8_t> pixels) override;
    /// Returns how many of the readers got the frame.
    std::int64_t lend(const ClientSet<Borrower>::Clients& readers, const Frame& frame,
                      const wire::Header& header, std::span<const std::uint8_t> pixels);
    std::shared_ptr<Buffer> unused_buffer(const Generation& generation, std::size_t bytes);
    void free_idle_buffers();

    ClientSet<Borrower> clients_;
    std::vector<std::shared_ptr<Buffer>> buffers_; ///< By number; some are null. The writing thread's.

    mutable std::mutex mutex_;
    OutputStatus status_;
};

} // namespace pixelmill
