// HTTP over a connected socket. Beast stays behind this header, because it is slow to compile.
#pragma once

#include "core/descriptor.hpp"
#include "core/time.hpp"

#include <nlohmann/json_fwd.hpp>

#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>

namespace pixelmill {

struct HttpLimits {
    std::size_t header_bytes = 16 << 10;
    std::size_t body_bytes = 1 << 20;
    std::size_t connections = 128;
    Time patience = std::chrono::seconds(10); ///< For a whole request to arrive, or an answer to leave.
};

/// By name, in lower case.
using HttpHeaders = std::map<std::string, std::string>;

struct HttpRequest {
    std::string method;
    std::string target; ///< The path and the query.
    HttpHeaders headers;
    std::string body;
    std::stop_token stop; ///< Requested when the server shuts down.
};

struct HttpResponse {
    int status = 200;
    HttpHeaders headers;
    std::string body;
    /// If set, the body goes on with each piece that this yields, until it yields nothing.
    std::function<std::optional<std::string>()> more;
};

using HttpHandler = std::function<HttpResponse(const HttpRequest&)>;

HttpResponse json_response(const nlohmann::json& body, int status = 200);
/// A response with the body {"error": message}.
HttpResponse http_error(int status, std::string_view message);

/// Answers requests until the client leaves, breaks a limit, or `stop` is requested.
void converse(Descriptor connection, const HttpHandler& handler, const HttpLimits& limits,
              const std::stop_token& stop);

/// Sends a short response without reading the request. Never blocks.
void turn_away(Descriptor connection, HttpResponse response);

/// The client's side: one request and its answer. Throws Error.
HttpResponse http_exchange(Descriptor connection, const HttpRequest& request, Time patience);

} // namespace pixelmill
