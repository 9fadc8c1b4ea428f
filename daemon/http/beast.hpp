// What the HTTP server and the client share. Only files of this folder include it.
#pragma once

#include "core/text.hpp"
#include "daemon/http/http.hpp"

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/beast/core/basic_stream.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

namespace pixelmill {

namespace asio = boost::asio;
namespace http = boost::beast::http;

/// As beast::tcp_stream, with its timeouts, but for Unix sockets too.
using HttpStream = boost::beast::basic_stream<asio::generic::stream_protocol>;

/// If the system cannot watch the socket, the stream is closed, as if the other side had gone.
inline HttpStream stream_of(asio::io_context& context, Descriptor connection) {
    HttpStream stream(context);
    boost::system::error_code error;
    stream.socket().assign({AF_UNSPEC, 0}, connection.get(), error);
    if (!error)
        std::ignore = connection.release();
    return stream;
}

inline HttpHeaders headers_of(const http::fields& fields) {
    HttpHeaders headers;
    for (const auto& field : fields)
        headers[lower_case(field.name_string())] = field.value();
    return headers;
}

} // namespace pixelmill
