// The HTTP API of docs/protocol.md.
#pragma once

#include "daemon/api/access.hpp"

#include <vector>

namespace pixelmill {

class Daemon;
struct Call;

struct Route {
    std::string_view method;
    std::string_view path; ///< With {name} for a variable segment, as in OpenAPI.
    Access access;
    HttpResponse (*answer)(const Call&);
};

const std::vector<Route>& api_routes();

/// Answers a client that has this access. Never throws. Thread-safe.
HttpResponse answer_request(Daemon& daemon, const HttpRequest& request, Access access);

} // namespace pixelmill
