// The daemon's sockets. Asio stays behind this header, because it is slow to compile.
#pragma once

#include "config/address.hpp"
#include "core/descriptor.hpp"
#include "daemon/net/reader_queue.hpp"

#include <functional>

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

/// A connection that is only written to. No call blocks. Thread-safe.
/// Once it is destroyed, what is queued has half a second to leave.
class Reader {
public:
    virtual ~Reader() = default;

    /// Queues a message that must arrive. Ask `behind` first.
    virtual void send(Message message) = 0;
    /// Queues a message, and drops older ones if the reader is behind. Returns how many.
    virtual int send_latest(Message message) = 0;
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

    std::shared_ptr<Reader> reader(Descriptor connection, ReaderQueue::Limits limits);

    /// For how long the threads have not answered.
    [[nodiscard]] Time silence() const;

private:
    struct Threads;
    std::unique_ptr<Threads> threads_;
};

/// A blocking connection. Throws Error.
Descriptor connect_to(const Address& address);

} // namespace pixelmill
