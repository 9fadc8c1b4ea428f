#pragma once

#include "daemon/http/http.hpp"
#include "daemon/net/network.hpp"

namespace pixelmill {

/// Where a request is answered. Each pool has its own threads and its own limit, so that none delays another.
enum class HttpPool {
    quick,    ///< For answers that wait for nothing.
    pictures, ///< For encoding pictures.
    slow,     ///< For what waits for the disk, the device or a kernel's trial.
};

/// How a request will be answered. It is decided from the header alone.
struct HttpDispatch {
    HttpPool pool = HttpPool::quick;
    bool reads_body = false; ///< False by default, so that a client without a token cannot fill the memory.
    /// A stop request on it ends the connection. A handler that has begun still gets to send its answer.
    std::stop_token revoked;
    std::function<HttpResponse(const HttpRequest&)> handler;
};

/// Must neither wait nor throw.
using HttpRouter = std::function<HttpDispatch(const HttpRequest& without_body)>;

/// One thread reads and writes all connections, each in a coroutine, and pools of threads run the handlers.
class HttpServer {
public:
    HttpServer();
    /// Ends the connections, and waits for the handlers that have begun.
    ~HttpServer(); // NOLINT(bugprone-exception-escape)

    /// Each address has limits of its own, so that clients on one cannot lock out those on another.
    void serve(std::shared_ptr<Listener> listener, HttpRouter router);

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace pixelmill
