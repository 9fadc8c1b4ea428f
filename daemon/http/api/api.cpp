#include "daemon/http/api/api.hpp"

#include "core/files.hpp"
#include "core/text.hpp"
#include "daemon/http/api/call.hpp"

#include <fmt/ranges.h>

namespace pixelmill {

const EmbeddedFiles& console_files();

namespace {

std::optional<HttpResponse> console_file(std::string_view path) {
    static const Options types{{".html", "text/html"},
                               {".css", "text/css"},
                               {".js", "text/javascript"},
                               {".json", "application/json"},
                               {".svg", "image/svg+xml"}};
    const auto file = console_files().find(path == "/" ? "index.html" : path.substr(1));
    if (file == console_files().end())
        return std::nullopt;
    const auto type = types.find(std::filesystem::path(file->first).extension());
    HttpResponse response =
        text_response(std::string(file->second), type == types.end() ? "text/plain" : type->second);
    response.headers["content-security-policy"] =
        "default-src 'self'; img-src 'self' blob:; media-src 'self' blob:; base-uri "
        "'none'; form-action 'none'; frame-ancestors 'none'";
    response.headers["referrer-policy"] = "no-referrer";
    return response;
}

/// The variable segments, if the path fits the route.
std::optional<Options> match_route(const Route& route, const std::vector<std::string_view>& segments) {
    const auto wanted = split(route.path, '/');
    if (wanted.size() != segments.size())
        return std::nullopt;
    Options variables;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        if (wanted[i].starts_with('{'))
            variables.emplace(wanted[i].substr(1, wanted[i].size() - 2), segments[i]);
        else if (wanted[i] != segments[i])
            return std::nullopt;
    }
    return variables;
}

HttpResponse token_required() {
    HttpResponse response = http_error(401, "send the token as 'Authorization: Bearer TOKEN'");
    response.headers["www-authenticate"] = "Bearer";
    return response;
}

bool key_fits(const Grant& grant, const Route& route, const Options& variables) {
    return grant.key && grant.key->scope == route.key_scope && grant.key->stream == variables.at("name");
}

/// Ends a response, at any of its steps, once its stream is hidden. The check comes after each step has made
/// its bytes, since the change that hides a stream may also take its mask away.
HttpResponse until_hidden(HttpResponse response, const std::stop_token& hidden) {
    if (hidden.stop_requested())
        return http_error(404, "the stream has gone");
    if (response.more)
        response.more->next = [next = std::move(response.more->next), hidden] {
            return until_hidden(next(), hidden);
        };
    return response;
}

/// To the viewing token, a hidden stream is the same as one that does not exist.
HttpResponse answer_viewer(const Route& route, const Call& call) {
    if (!may_see(call.supervisor(), call.access, call.name()))
        throw NotFound("there is no stream '{}'", call.name());
    const std::stop_token hidden = call.supervisor().find(call.name())->hidden();
    return until_hidden(route.answer(call), hidden);
}

HttpResponse call_route(const Route& route, const Call& call, const Grant& grant) try {
    // Pages of any origin may use a key. No browser adds one to a request by itself.
    if (route.access == Access::anyone || key_fits(grant, route, call.path))
        return route.answer(call);
    if (grant.key)
        return http_error(403, fmt::format("this key is only for the {} of {}", grant.key->scope_name(),
                                           grant.key->stream));
    if (from_other_origin(call.request))
        return http_error(403, "requests from pages of other origins are refused");
    if (call.access < route.access)
        return call.access == Access::anyone ? token_required() : http_error(403, "this token can only look");
    if (call.access == Access::view && route.path.starts_with("/api/streams/{name}"))
        return answer_viewer(route, call);
    return route.answer(call);
} catch (const NotFound& error) {
    return http_error(404, error.what());
} catch (const PreconditionFailed& error) {
    return http_error(412, error.what());
} catch (const UsageError& error) {
    return http_error(400, error.what());
} catch (const Error& error) {
    return http_error(409, error.what());
} catch (const std::exception& error) {
    return http_error(500, error.what());
}

HttpResponse answer_request(Daemon& daemon, const HttpRequest& request, const Grant& grant) {
    const std::string_view path = request.path();
    const auto segments = split(path, '/');
    std::vector<std::string_view> methods;
    for (const Route& route : api_routes()) {
        const auto variables = match_route(route, segments);
        if (variables && route.method == request.method)
            return call_route(route, {daemon, request, grant.access, *variables, request.query()}, grant);
        if (variables)
            methods.push_back(route.method);
    }

    if (auto file = request.method == "GET" && path.starts_with('/') ? console_file(path) : std::nullopt)
        return std::move(*file);
    if (grant.access == Access::anyone)
        return token_required();
    if (methods.empty())
        return http_error(404, "there is no such route");
    const std::string allowed = fmt::to_string(fmt::join(methods, ", "));
    HttpResponse response = http_error(405, "this route takes " + allowed);
    response.headers["allow"] = allowed;
    return response;
}

/// Null if the request will be refused.
const Route* permitted_route(const HttpRequest& request, const Grant& grant) {
    const auto segments = split(request.path(), '/');
    for (const Route& route : api_routes())
        if (const auto variables =
                route.method == request.method ? match_route(route, segments) : std::nullopt)
            return grant.access >= route.access || key_fits(grant, route, *variables) ? &route : nullptr;
    return nullptr;
}

/// A request that will be refused goes to the quick pool, so that it cannot fill a limited one.
HttpPool pool_for(const Route* route, const HttpRequest& request, Access access) {
    if (!route || route->key_scope == KeyScope::boxes)
        return HttpPool::quick;
    // These last long or read from the disk, and so count as viewers.
    if (route->path == "/api/events" || route->path.starts_with("/api/stored-events"))
        return HttpPool::pictures;
    if (route->key_scope != KeyScope::pictures)
        return request.method == "GET" ? HttpPool::quick : HttpPool::slow;
    // A picture from the middle of the chain has programs of its own to build.
    return access == Access::control && request.query().contains("filters") ? HttpPool::slow
                                                                            : HttpPool::pictures;
}

} // namespace

const std::vector<Route>& api_routes() {
    using enum Access;
    static const std::vector<Route> routes{
        {"GET", "/healthz", anyone, api::get_health},
        {"GET", "/metrics", view, api::get_metrics},
        {"GET", "/api/status", view, api::get_status},
        {"POST", "/api/reload", control, api::reload},
        {"GET", "/api/streams", view, api::get_streams},
        {"GET", "/api/streams/{name}", view, api::get_stream},
        {"PUT", "/api/streams/{name}", control, api::put_stream},
        {"PATCH", "/api/streams/{name}", control, api::patch_stream},
        {"DELETE", "/api/streams/{name}", control, api::delete_stream},
        {"POST", "/api/streams/{name}/restart", control, api::restart_stream},
        {"POST", "/api/streams/{name}/revert", control, api::revert_stream},
        {"GET", "/api/streams/{name}/config.toml", control, api::get_stream_toml},
        {"GET", "/api/streams/{name}/snapshot.jpg", view, api::get_jpeg, KeyScope::pictures},
        {"GET", "/api/streams/{name}/snapshot.png", view, api::get_png, KeyScope::pictures},
        {"GET", "/api/streams/{name}/live.mjpeg", view, api::get_mjpeg, KeyScope::pictures},
        {"GET", "/api/streams/{name}/live.mp4", view, api::get_mp4, KeyScope::pictures},
        {"GET", "/api/streams/{name}/results", view, api::get_results},
        {"POST", "/api/streams/{name}/boxes", control, api::post_boxes, KeyScope::boxes},
        {"GET", "/api/streams/{name}/keys", control, api::get_keys},
        {"POST", "/api/streams/{name}/keys", control, api::add_key},
        {"DELETE", "/api/streams/{name}/keys/{key}", control, api::revoke_key},
        {"PUT", "/api/streams/{name}/filters", control, api::put_filters},
        {"POST", "/api/streams/{name}/filters", control, api::add_filter},
        {"PUT", "/api/streams/{name}/filters/{index}", control, api::put_filter},
        {"PATCH", "/api/streams/{name}/filters/{index}", control, api::patch_filter},
        {"DELETE", "/api/streams/{name}/filters/{index}", control, api::delete_filter},
        {"GET", "/api/events", view, api::get_events},
        {"GET", "/api/stored-events", view, api::get_stored_events},
        {"GET", "/api/stored-events/{id}", view, api::get_stored_event},
        {"GET", "/api/stored-events/{id}/picture.jpg", view, api::get_event_picture},
        {"GET", "/api/stored-events/{id}/clips/{index}", view, api::get_event_clip},
        {"GET", "/api/filters", view, api::get_built_in_filters},
        {"GET", "/api/filters/{name}/source", view, api::get_built_in_source},
        {"GET", "/api/kernels", control, api::get_kernels},
        {"GET", "/api/kernels/{name}", control, api::get_kernel},
        {"PUT", "/api/kernels/{name}", control, api::put_kernel},
        {"DELETE", "/api/kernels/{name}", control, api::delete_kernel},
    };
    return routes;
}

HttpDispatch dispatch_request(Daemon& daemon, const HttpRequest& without_body, const Grant& grant) {
    const Route* route = permitted_route(without_body, grant);
    return {.pool = pool_for(route, without_body, grant.access),
            .reads_body = grant.access == Access::control || (route && route->method != "GET"),
            .revoked = grant.revoked,
            .handler = [&daemon, grant](const HttpRequest& request) {
                return answer_request(daemon, request, grant);
            }};
}

} // namespace pixelmill
