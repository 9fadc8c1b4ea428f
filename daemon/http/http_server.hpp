#pragma once

#include "daemon/http/http.hpp"
#include "daemon/net/network.hpp"

#include <atomic>
#include <list>
#include <thread>

namespace pixelmill {

/// Serves HTTP on one address. Each connection has a thread, so a handler may wait for a frame or for a
/// kernel's trial and hold up nobody else.
class HttpServer {
public:
    /// `handler` must not throw.
    HttpServer(std::shared_ptr<Listener> listener, HttpHandler handler, HttpLimits limits = {});
    /// Ends the connections, and waits for their handlers.
    ~HttpServer();

private:
    struct Conversation {
        std::atomic<bool> over = false;
        std::jthread thread;
    };

    void admit(Descriptor connection);

    HttpHandler handler_;
    HttpLimits limits_;
    std::list<Conversation> conversations_; ///< Only the listener's handler touches them, while it is set.
    std::shared_ptr<Listener> listener_;
};

} // namespace pixelmill
