#include "daemon/http/http.hpp"

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "core/waiting.hpp"

#include <boost/asio/write.hpp>
#include <boost/beast/core/buffers_range.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <nlohmann/json.hpp>

#include <poll.h>
#include <sys/socket.h>

namespace pixelmill {
namespace {

namespace http = boost::beast::http;

/// A blocking stream for Beast whose calls fail at a deadline, which Asio's own blocking calls cannot do.
class TimedStream {
public:
    using Code = boost::system::error_code;

    explicit TimedStream(Descriptor socket) : socket_(std::move(socket)) {}

    void allow(Time time) { deadline_ = Clock::now() + time; }
    void shut_down(int directions) const { shutdown(socket_.get(), directions); }

    template <typename Buffers>
    std::size_t read_some(const Buffers& buffers, Code& error) {
        const auto buffer = first_of<boost::asio::mutable_buffer>(buffers);
        return transfer(POLLIN, error,
                        [&] { return recv(socket_.get(), buffer.data(), buffer.size(), flags); });
    }

    template <typename Buffers>
    std::size_t write_some(const Buffers& buffers, Code& error) {
        const auto buffer = first_of<boost::asio::const_buffer>(buffers);
        const int more = buffer.size() < boost::asio::buffer_size(buffers) ? MSG_MORE : 0;
        return transfer(POLLOUT, error,
                        [&] { return send(socket_.get(), buffer.data(), buffer.size(), flags | more); });
    }

    // Beast asks for the throwing forms to be declared, and does not call them.
    template <typename Buffers>
    std::size_t read_some(const Buffers& buffers);
    template <typename Buffers>
    std::size_t write_some(const Buffers& buffers);

private:
    static constexpr int flags = MSG_DONTWAIT | MSG_NOSIGNAL;

    template <typename Buffer, typename Buffers>
    static Buffer first_of(const Buffers& buffers) {
        for (const Buffer buffer : boost::beast::buffers_range_ref(buffers))
            if (buffer.size() > 0)
                return buffer;
        return {};
    }

    std::size_t transfer(short event, Code& error, const std::function<ssize_t()>& call) {
        error = {};
        for (auto now = Clock::now(); now < deadline_; now = Clock::now()) {
            const ssize_t bytes = call();
            if (bytes > 0)
                return bytes;
            if (bytes == 0 || (errno != EAGAIN && errno != EINTR)) {
                error = bytes == 0 ? boost::asio::error::eof : Code(errno, boost::system::system_category());
                return 0;
            }
            pollfd wanted{.fd = socket_.get(), .events = event};
            poll(&wanted, 1, std::chrono::ceil<std::chrono::milliseconds>(deadline_ - now).count());
        }
        error = boost::asio::error::timed_out;
        return 0;
    }

    Descriptor socket_;
    Clock::time_point deadline_;
};

HttpHeaders headers_of(const http::fields& fields) {
    HttpHeaders headers;
    for (const auto& field : fields)
        headers[lower_case(field.name_string())] = field.value();
    return headers;
}

enum class Reply { last, keep_alive };

/// Returns whether the connection can take another request.
bool respond(TimedStream& stream, HttpResponse response, Time patience, Reply reply, bool head_only = false) {
    http::response<http::string_body> message(http::status::ok, 11, std::move(response.body));
    message.result(response.status);
    for (const auto& [name, value] : response.headers)
        message.set(name, value);
    message.set(http::field::cache_control, "no-store");
    message.set("X-Content-Type-Options", "nosniff");
    message.keep_alive(reply == Reply::keep_alive && !response.more);
    if (!response.more)
        message.prepare_payload();
    if (head_only)
        message.body().clear();

    TimedStream::Code error;
    stream.allow(patience);
    http::write(stream, message, error);
    while (!error && response.more && !head_only) {
        const auto piece = response.more();
        if (!piece)
            break;
        stream.allow(patience);
        boost::asio::write(stream, boost::asio::buffer(*piece), error);
    }
    return !error && message.keep_alive();
}

std::optional<HttpResponse> refusal_for(const TimedStream::Code& error, const HttpLimits& limits) {
    if (error == http::error::body_limit)
        return http_error(413, fmt::format("the body is over the limit of {} bytes", limits.body_bytes));
    if (error == http::error::header_limit)
        return http_error(431, fmt::format("the header is over the limit of {} bytes", limits.header_bytes));
    const bool from_parser = error.category() == make_error_code(http::error::bad_method).category();
    if (from_parser && error != http::error::end_of_stream)
        return http_error(400, "this is not HTTP: " + error.message());
    return std::nullopt;
}

/// Closing a socket with unread input resets it, and the client may then miss the answer.
void drain(TimedStream& stream) {
    stream.shut_down(SHUT_WR);
    stream.allow(std::chrono::seconds(1));
    std::array<char, 16384> unread{};
    for (TimedStream::Code error; !error;)
        stream.read_some(boost::asio::buffer(unread), error);
}

} // namespace

HttpResponse json_response(const nlohmann::json& body, int status) {
    return {
        .status = status, .headers = {{"content-type", "application/json"}}, .body = json_text(body) + "\n"};
}

HttpResponse http_error(int status, std::string_view message) {
    return json_response({{"error", message}}, status);
}

void converse(Descriptor connection, const HttpHandler& handler, const HttpLimits& limits,
              const std::stop_token& stop) {
    TimedStream stream(std::move(connection));
    const std::stop_callback interrupt(stop, [&] { stream.shut_down(SHUT_RDWR); });
    boost::beast::flat_buffer buffer;
    for (bool open = true; open;) {
        http::request_parser<http::string_body> parser;
        parser.header_limit(limits.header_bytes);
        parser.body_limit(limits.body_bytes);
        TimedStream::Code error;
        stream.allow(limits.patience);
        http::read_header(stream, buffer, parser, error); // Alone, so that it enforces the body's limit.
        if (!error)
            http::read(stream, buffer, parser, error);
        if (error) {
            if (auto refusal = refusal_for(error, limits)) {
                respond(stream, std::move(*refusal), limits.patience, Reply::last);
                drain(stream);
            }
            return;
        }

        auto& message = parser.get();
        const bool head_only = message.method() == http::verb::head;
        const HttpRequest request{.method = head_only ? "GET" : std::string(message.method_string()),
                                  .target = std::string(message.target()),
                                  .headers = headers_of(message),
                                  .body = std::move(message.body()),
                                  .stop = stop};
        open = respond(stream, handler(request), limits.patience,
                       message.keep_alive() ? Reply::keep_alive : Reply::last, head_only);
    }
}

void turn_away(Descriptor connection, HttpResponse response) {
    TimedStream stream(std::move(connection));
    // A new socket's buffer always has room for it.
    respond(stream, std::move(response), std::chrono::seconds(1), Reply::last);
}

HttpResponse http_exchange(Descriptor connection, const HttpRequest& request, Time patience) {
    http::request<http::string_body> message(http::string_to_verb(request.method), request.target, 11,
                                             request.body);
    message.set(http::field::host, "localhost");
    for (const auto& [name, value] : request.headers)
        message.set(name, value);
    message.prepare_payload();

    TimedStream stream(std::move(connection));
    stream.allow(patience);
    TimedStream::Code error;
    http::write(stream, message, error); // If it fails, the answer may say why.
    boost::beast::flat_buffer buffer;
    buffer.reserve(1 << 16);
    http::response_parser<http::string_body> parser;
    parser.body_limit(boost::none);
    http::read(stream, buffer, parser, error);
    if (error)
        throw Error("the daemon did not answer: {}", error.message());
    return {.status = static_cast<int>(parser.get().result_int()),
            .headers = headers_of(parser.get()),
            .body = std::move(parser.get().body())};
}

} // namespace pixelmill
