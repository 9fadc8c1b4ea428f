// HTTP requests and responses. Beast stays behind this header and http_server.hpp, because it is slow to
// compile.
#pragma once

#include "core/files.hpp"
#include "core/waiting.hpp"

#include <nlohmann/json_fwd.hpp>

#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>

namespace pixelmill {

inline constexpr std::size_t max_http_body_bytes = 1 << 20;

/// By name, in lower case.
using HttpHeaders = std::map<std::string, std::string>;

struct HttpRequest {
    std::string method;
    std::string target; ///< The path and the query.
    HttpHeaders headers;
    std::string body;

    [[nodiscard]] std::string_view path() const {
        return std::string_view(target).substr(0, target.find('?'));
    }
    /// Names, keys and numbers are all that the API takes in a URL, so nothing is decoded.
    [[nodiscard]] std::map<std::string, std::string> query() const;
};

struct HttpResponse;

/// A later step of a response. No thread waits for it.
struct HttpContinuation {
    Clock::time_point time; ///< When `next` is called.
    std::stop_token sooner; ///< If a stop is requested on it, `next` is called at once.
    std::function<HttpResponse()> next;
};

struct HttpResponse {
    int status = 200;
    HttpHeaders headers;
    std::string body;
    /// If this response has no headers, nothing is sent yet, and the response that `more` yields replaces it.
    /// If it has headers, the body of each following response is appended to it, until one of them is an
    /// error.
    std::optional<HttpContinuation> more;
};

HttpResponse json_response(const nlohmann::json& body, int status = 200);
/// A response with the body {"error": message}.
HttpResponse http_error(int status, std::string_view message);

/// The client's side: one request and its answer. Throws Error.
HttpResponse http_exchange(Descriptor connection, const HttpRequest& request, Time timeout);

} // namespace pixelmill
