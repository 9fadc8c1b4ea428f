// The daemon's sockets. Asio stays behind this header, because it is slow to compile.
#pragma once

#include "config/address.hpp"
#include "core/files.hpp"
#include "core/queue.hpp"

#include <functional>
#include <memory>
#include <span>

namespace pixelmill {

/// A listening socket. Destroying it frees the address at once. Thread-safe.
class Listener {
public:
    using Handler = std::function<void(Descriptor connection)>;

    virtual ~Listener() = default;

    /// Gives connections to `handler`, on a network thread, instead of any earlier one. Until the first
    /// call they wait in the system's backlog.
    virtual void serve(Handler handler) = 0;
};

/// What a reader gets whole or not at all.
struct Message {
    std::string head;
    std::span<const std::uint8_t> body; ///< Shared by all readers, and kept alive by `owner`.
    std::shared_ptr<const void> owner;

    [[nodiscard]] std::size_t size() const { return head.size() + body.size(); }
};

/// A connection that is only written to. No call blocks. Thread-safe.
/// Once it is destroyed, queued messages are sent for another half second at most.
class Reader {
public:
    virtual ~Reader() = default;

    /// Queues a message. Returns how many older ones the queue's policy has dropped to make room.
    virtual std::int64_t send(Message message) = 0;
    /// Whether its queue is full.
    [[nodiscard]] virtual bool behind() const = 0;
    [[nodiscard]] virtual bool connected() const = 0;
};

/// The threads that serve listeners and readers, which it must outlive. Thread-safe.
class Network {
public:
    Network();
    ~Network();

    /// Opens a socket, or returns the one that is open at that address. A socket file is for its owner and
    /// group; a stale one is replaced. Throws Error.
    std::shared_ptr<Listener> listen(const Address& address);

    /// The policy must not be to wait.
    std::shared_ptr<Reader> reader(Descriptor connection, QueuePolicy policy);

    /// How long the threads have been unresponsive, for the watchdog.
    [[nodiscard]] Time silence() const;

private:
    struct Threads;
    std::unique_ptr<Threads> threads_;
};

/// A blocking connection. Throws Error.
Descriptor connect_to(const Address& address);

} // namespace pixelmill
