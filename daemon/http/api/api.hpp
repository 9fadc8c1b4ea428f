// The HTTP API of docs/protocol.md.
#pragma once

#include "daemon/http/api/access.hpp"
#include "daemon/http/http_server.hpp"

#include <vector>

namespace pixelmill {

class Daemon;
struct Call;

struct Route {
    std::string_view method;
    std::string_view path; ///< With {name} for a variable segment, as in OpenAPI.
    Access access;
    HttpResponse (*answer)(const Call&);
    std::optional<KeyScope> key_scope; ///< A key of this scope, for the stream in the path, will do too.
};

const std::vector<Route>& api_routes();

/// How to answer a client that has this grant. Thread-safe.
HttpDispatch dispatch_request(Daemon& daemon, const HttpRequest& without_body, const Grant& grant);

} // namespace pixelmill
