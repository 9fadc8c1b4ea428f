#pragma once

#include "daemon/net/network.hpp"

#include <vector>

namespace pixelmill {

/// The readers of one listening socket. Thread-safe.
class ClientSet {
public:
    /// Connections beyond this are closed at once.
    static constexpr std::size_t max_readers = 128;

    /// Throws Error.
    ClientSet(Network& network, const Address& address, QueuePolicy policy);

    /// Those that are still connected.
    [[nodiscard]] std::vector<std::shared_ptr<Reader>> readers() const;
    void remove(const std::shared_ptr<Reader>& reader);
    /// Releases the readers and the listening socket.
    void close();

private:
    struct State;
    std::shared_ptr<State> state_; ///< The listener's handler refers to it, and may outlast this.
    std::shared_ptr<Listener> listener_;
};

} // namespace pixelmill
