#pragma once

#include "core/time.hpp"
#include "daemon/workers/messages.hpp"

namespace pixelmill {

/// One end of a connection between the supervisor and a worker, which carries whole messages in order.
/// Any thread may send. One thread at a time receives.
class Channel {
public:
    /// A new connection: this end, and the descriptor of the other. Throws Error.
    static std::pair<Channel, PassedFile> open();

    explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

    /// From now on, `send` never waits. Call it only at an end that does not receive.
    void refuse_when_full() const;

    // `Message` is one of the four types at the end of messages.hpp.

    /// Returns false if the other end has gone, or if the channel is full and refuses. Throws Error.
    template <typename Message>
    bool send(const Message& message) const;

    /// Waits for a message. Returns nothing once the connection has ended. Throws Error.
    template <typename Message>
    std::optional<Message> receive();

    /// Whether `receive` would return at once. Waits up to `limit` for that.
    [[nodiscard]] bool wait_for(Time limit) const;
    /// Ends the connection, and wakes the threads that wait at either end.
    void shut_down() const;

private:
    Descriptor socket_;
    std::vector<char> buffer_;
};

} // namespace pixelmill
