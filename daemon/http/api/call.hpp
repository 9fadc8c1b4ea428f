// What the routes' handlers are given, and the handlers themselves. They throw UsageError for a wrong
// request, NotFound, PreconditionFailed, and Error for what cannot be done.
#pragma once

#include "daemon/http/api/access.hpp"
#include "daemon/supervisor/daemon.hpp"

#include <nlohmann/json_fwd.hpp>

namespace pixelmill {

/// The request's If-Match or If-None-Match header does not hold for its stream or kernel.
class PreconditionFailed : public Error {
public:
    using Error::Error;
};

struct Call {
    Daemon& daemon;
    const HttpRequest& request;
    Access access;
    Options path; ///< The route's variable segments.
    Options query;

    [[nodiscard]] const std::string& name() const { return path.at("name"); }
    [[nodiscard]] Supervisor& supervisor() const { return daemon.supervisor(); }
    /// The streams that this client may see.
    [[nodiscard]] Supervisor::Streams streams() const;
    [[nodiscard]] nlohmann::json body() const;
    /// A whole number from the path or the query.
    [[nodiscard]] std::optional<int> number(const std::string& key, int low, int high) const;
    /// Throws PreconditionFailed unless the request's conditions hold for `etag`, which is empty if there is
    /// no such `thing`. Hold the supervisor's claim on it from before this until the change is made.
    void require_conditions(std::string_view thing, const std::string& etag) const;
};

HttpResponse text_response(std::string body, const std::string& type = "text/plain");
HttpResponse with_etag(HttpResponse response, const std::string& etag);

namespace api {

// stream_routes.cpp
HttpResponse get_status(const Call& call);
HttpResponse reload(const Call& call);
HttpResponse get_streams(const Call& call);
HttpResponse get_stream(const Call& call);
HttpResponse get_stream_toml(const Call& call);
HttpResponse put_stream(const Call& call);
HttpResponse patch_stream(const Call& call);
HttpResponse delete_stream(const Call& call);
HttpResponse restart_stream(const Call& call);
HttpResponse revert_stream(const Call& call);
HttpResponse put_filters(const Call& call);
HttpResponse add_filter(const Call& call);
HttpResponse put_filter(const Call& call);
HttpResponse patch_filter(const Call& call);
HttpResponse delete_filter(const Call& call);

// picture_routes.cpp
HttpResponse get_jpeg(const Call& call);
HttpResponse get_png(const Call& call);
HttpResponse get_mjpeg(const Call& call);
HttpResponse get_results(const Call& call);
HttpResponse post_boxes(const Call& call);

// video_route.cpp
HttpResponse get_mp4(const Call& call);

// event_routes.cpp
HttpResponse get_events(const Call& call);
HttpResponse get_stored_events(const Call& call);
HttpResponse get_stored_event(const Call& call);
HttpResponse get_event_picture(const Call& call);
HttpResponse get_event_clip(const Call& call);

// key_routes.cpp
HttpResponse get_keys(const Call& call);
HttpResponse add_key(const Call& call);
HttpResponse revoke_key(const Call& call);

// kernel_routes.cpp
HttpResponse get_built_in_filters(const Call& call);
HttpResponse get_built_in_source(const Call& call);
HttpResponse get_kernels(const Call& call);
HttpResponse get_kernel(const Call& call);
HttpResponse put_kernel(const Call& call);
HttpResponse delete_kernel(const Call& call);

// metrics.cpp
HttpResponse get_health(const Call& call);
HttpResponse get_metrics(const Call& call);

} // namespace api
} // namespace pixelmill
