#include "daemon/http/http_server.hpp"

#include "core/machine.hpp"
#include "daemon/http/beast.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <fmt/core.h>

#include <atomic>
#include <list>
#include <thread>

namespace pixelmill {
namespace {

using asio::awaitable;
using asio::use_awaitable;

constexpr std::uint32_t max_header_bytes = 16 << 10;
/// On one address. Requests for pictures and slow requests together always leave room for quick ones.
constexpr std::size_t max_connections = 512;
constexpr int max_picture_requests = 256;
constexpr int max_slow_requests = 128;
static_assert(max_picture_requests + max_slow_requests < max_connections);
/// For a whole request to arrive, or an answer to leave.
constexpr Time transfer_timeout = std::chrono::seconds(10);

struct HandlerPools {
    asio::thread_pool quick{2};
    asio::thread_pool pictures{static_cast<std::size_t>(std::clamp(usable_cores(), 2, 8))};
    asio::thread_pool slow{16}; ///< Each trial or build holds one, and so does each change that waits for it.

    asio::thread_pool& operator[](HttpPool pool) {
        return pool == HttpPool::quick ? quick : pool == HttpPool::pictures ? pictures : slow;
    }
};

class HttpConnection;

/// An address that is served. Apart from `listener`, it belongs to the connections' thread.
struct HttpEndpoint {
    std::shared_ptr<Listener> listener;
    HttpRouter router;
    std::list<HttpConnection*> connections; ///< The one whose last request is the oldest comes first.
};

std::optional<HttpResponse> refusal_for(const boost::system::error_code& error) {
    if (error == http::error::body_limit)
        return http_error(413, fmt::format("the body is over the limit of {} bytes", max_http_body_bytes));
    if (error == http::error::header_limit)
        return http_error(431, fmt::format("the header is over the limit of {} bytes", max_header_bytes));
    const bool from_parser = error.category() == make_error_code(http::error::bad_method).category();
    if (from_parser && error != http::error::end_of_stream)
        return http_error(400, "this is not HTTP: " + error.message());
    return std::nullopt;
}

/// A failure to read or write throws, which ends the coroutine and closes the socket.
class HttpConnection : public std::enable_shared_from_this<HttpConnection> {
public:
    HttpConnection(HttpStream stream, HttpEndpoint& endpoint, HandlerPools& pools)
        : stream_(std::move(stream)), timer_(stream_.get_executor()), endpoint_(endpoint), pools_(pools) {
        if (endpoint.connections.size() >= max_connections)
            close_oldest_idle_connection();
        endpoint.connections.push_back(this);
    }
    ~HttpConnection() { endpoint_.connections.remove(this); }

    static awaitable<void> run(std::shared_ptr<HttpConnection> self) {
        for (bool open = true; open && !self->closing_;) {
            open = co_await self->answer_next_request();
            self->dispatch_.pool = HttpPool::quick;
        }
        // Closing a socket with unread input resets it, and the client may then miss the answer.
        self->stream_.socket().shutdown(asio::socket_base::shutdown_send);
        self->stream_.expires_after(std::chrono::seconds(1));
        while (true)
            co_await self->stream_.async_read_some(self->buffer_.prepare(max_header_bytes), use_awaitable);
    }

    /// Ends the connection at once, without any answer.
    void close() {
        begin_closing();
        stream_.close();
    }

private:
    /// Returns whether the connection can take another request.
    awaitable<bool> answer_next_request() {
        http::request_parser<http::string_body> parser;
        parser.header_limit(max_header_bytes);
        parser.body_limit(max_http_body_bytes);
        auto& message = parser.get();
        HttpRequest request;
        std::optional<HttpResponse> refusal;
        try {
            stream_.expires_after(transfer_timeout);
            co_await http::async_read_header(stream_, buffer_, parser, use_awaitable);
            request.method = message.method() == http::verb::head ? "GET" : message.method_string();
            request.target = message.target();
            request.headers = headers_of(message);
            refusal = admit(request);
            if (!refusal && dispatch_.reads_body)
                co_await http::async_read(stream_, buffer_, parser, use_awaitable);
            request.body = std::move(message.body());
        } catch (const boost::system::system_error& error) {
            if (!(refusal = refusal_for(error.code())))
                throw;
        }
        const bool keep_alive = !refusal && parser.is_done() && message.keep_alive();
        const std::function<HttpResponse()> handler = [&] { return dispatch_.handler(request); };
        HttpResponse response = refusal.value_or(HttpResponse{});
        if (!refusal)
            response = co_await call_on_pool(handler);
        co_return co_await send(response, keep_alive, message.method() == http::verb::head);
    }

    /// Returns a refusal if the request's pool is full.
    std::optional<HttpResponse> admit(const HttpRequest& request) {
        endpoint_.connections.remove(this);
        endpoint_.connections.push_back(this);
        HttpDispatch dispatch = endpoint_.router(request);
        const bool pictures = dispatch.pool == HttpPool::pictures;
        const int limit = pictures ? max_picture_requests : max_slow_requests;
        if (dispatch.pool != HttpPool::quick &&
            std::ranges::count(endpoint_.connections, dispatch.pool, pool_of) >= limit)
            return http_error(503, fmt::format("the limit of {} {} at a time is reached", limit,
                                               pictures ? "viewers" : "changes"));
        dispatch_ = std::move(dispatch);
        on_revocation_.emplace(dispatch_.revoked, from_any_thread(&HttpConnection::begin_closing));
        return std::nullopt;
    }

    /// Returns whether the connection can take another request.
    awaitable<bool> send(HttpResponse& response, bool keep_alive, bool head_only) {
        while (response.more && response.headers.empty())
            response = co_await resume(*response.more);

        http::response<http::string_body> message(http::status::ok, 11, std::move(response.body));
        message.result(response.status);
        for (const auto& [name, value] : response.headers)
            message.set(name, value);
        message.set(http::field::cache_control, "no-store");
        message.set("X-Content-Type-Options", "nosniff");
        message.keep_alive(keep_alive && !response.more);
        if (!response.more)
            message.prepare_payload();
        if (head_only)
            message.body().clear();
        stream_.expires_after(transfer_timeout);
        co_await http::async_write(stream_, message, use_awaitable);

        while (response.more && !head_only) {
            response = co_await resume(*response.more);
            stream_.expires_after(transfer_timeout);
            if (response.status < 400 && !response.body.empty())
                co_await asio::async_write(stream_, asio::buffer(response.body), use_awaitable);
        }
        co_return message.keep_alive();
    }

    awaitable<HttpResponse> resume(const HttpContinuation& continuation) {
        timer_.expires_at(continuation.time);
        if (!closing_) {
            const std::stop_callback wake(continuation.sooner, from_any_thread(&HttpConnection::wake));
            co_await timer_.async_wait(asio::as_tuple(use_awaitable));
        }
        co_return co_await call_on_pool(continuation.next);
    }

    awaitable<HttpResponse> call_on_pool(const std::function<HttpResponse()>& handler) {
        return asio::co_spawn(pools_[dispatch_.pool], call(handler), use_awaitable);
    }

    [[nodiscard]] awaitable<HttpResponse> call(const std::function<HttpResponse()>& handler) const {
        try {
            co_return closing_ ? http_error(401, "the token or key is no longer valid") : handler();
        } catch (const std::exception& error) {
            co_return http_error(500, error.what());
        }
    }

    void wake() { timer_.cancel(); }

    /// Ends the connection, though a handler that has begun may still send its answer.
    void begin_closing() {
        closing_ = true;
        stream_.cancel();
        wake();
    }

    /// Returns a function that runs `action` on the connections' thread, if the connection still exists.
    std::function<void()> from_any_thread(void (HttpConnection::*action)()) {
        return [executor = stream_.get_executor(), weak = weak_from_this(), action] {
            asio::post(executor, [weak, action] {
                if (const auto self = weak.lock())
                    std::invoke(action, *self);
            });
        };
    }

    void close_oldest_idle_connection() {
        const auto oldest = std::ranges::find(endpoint_.connections, HttpPool::quick, pool_of);
        (*oldest)->close();
        endpoint_.connections.erase(oldest);
    }

    static HttpPool pool_of(const HttpConnection* connection) { return connection->dispatch_.pool; }

    HttpStream stream_;
    asio::steady_timer timer_;
    boost::beast::flat_buffer buffer_;
    HttpEndpoint& endpoint_;
    HandlerPools& pools_;
    HttpDispatch dispatch_; ///< Of the latest request. Between requests, its pool is the quick one.
    std::atomic<bool> closing_ = false; ///< No further handler may begin.
    std::optional<std::stop_callback<std::function<void()>>> on_revocation_;
};

} // namespace

struct HttpServer::State {
    std::list<HttpEndpoint> endpoints;
    asio::io_context context;
    asio::executor_work_guard<asio::io_context::executor_type> serving{context.get_executor()};
    HandlerPools pools;
    std::jthread thread{[this] { context.run(); }};
};

HttpServer::HttpServer() : state_(std::make_unique<State>()) {}

HttpServer::~HttpServer() { // NOLINT(bugprone-exception-escape): only when memory has run out.
    for (const HttpEndpoint& endpoint : state_->endpoints)
        endpoint.listener->serve([](Descriptor) {});
    // The thread ends with the last coroutine, so none outlives the pools or the context.
    asio::post(state_->context, [&state = *state_] {
        for (const HttpEndpoint& endpoint : state.endpoints)
            for (HttpConnection* connection : endpoint.connections)
                connection->close();
        state.serving.reset();
    });
}

void HttpServer::serve(std::shared_ptr<Listener> listener, HttpRouter router) {
    HttpEndpoint& endpoint =
        state_->endpoints.emplace_back(HttpEndpoint{std::move(listener), std::move(router)});
    endpoint.listener->serve([&state = *state_, &endpoint](Descriptor socket) {
        asio::post(state.context, [&state, &endpoint, socket = std::move(socket)]() mutable {
            auto connection = std::make_shared<HttpConnection>(stream_of(state.context, std::move(socket)),
                                                               endpoint, state.pools);
            asio::co_spawn(state.context, HttpConnection::run(std::move(connection)), asio::detached);
        });
    });
}

} // namespace pixelmill
