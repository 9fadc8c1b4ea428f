#include "daemon/http/api/call.hpp"

#include "core/text.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace pixelmill {
namespace {

std::string quoted_etag(const std::string& etag) {
    return '"' + etag + '"';
}

/// Whether a header's list of tags holds this one.
bool lists_etag(std::string_view list, const std::string& etag) {
    return !etag.empty() && std::ranges::any_of(split(list, ','), [&](std::string_view entry) {
        return trimmed(entry) == "*" || trimmed(entry) == quoted_etag(etag);
    });
}

} // namespace

Supervisor::Streams Call::streams() const {
    Supervisor::Streams streams = supervisor().streams();
    std::erase_if(streams, [&](const auto& entry) { return !may_see(supervisor(), access, entry.first); });
    return streams;
}

nlohmann::json Call::body() const {
    // Copying and freeing a value recurse, so the depth needs a limit.
    const auto limit_depth = [](int depth, nlohmann::json::parse_event_t, const nlohmann::json&) {
        constexpr int deepest = 16;
        if (depth > deepest)
            throw UsageError("the body is nested deeper than the limit of {}", deepest);
        return true;
    };
    // The parser's own message would quote the body, perhaps from a password.
    auto value = nlohmann::json::parse(request.body, limit_depth, false);
    if (value.is_discarded())
        throw UsageError("the body is not valid JSON");
    return value;
}

std::optional<int> Call::number(const std::string& key, int low, int high) const {
    const Options& values = path.contains(key) ? path : query;
    if (!values.contains(key))
        return std::nullopt;
    const double value = parse_number(values.at(key)).value_or(NAN);
    if (!(value >= low && value <= high) || value != std::floor(value))
        throw UsageError("{} must be a whole number from {} to {}", key, low, high);
    return static_cast<int>(value);
}

void Call::require_conditions(std::string_view thing, const std::string& etag) const {
    const HttpHeaders& headers = request.headers;
    if (headers.contains("if-match") && !lists_etag(headers.at("if-match"), etag))
        throw PreconditionFailed("the {} '{}' has changed since it was read", thing, name());
    if (headers.contains("if-none-match") && lists_etag(headers.at("if-none-match"), etag))
        throw PreconditionFailed("there is a {} '{}' already", thing, name());
}

HttpResponse with_etag(HttpResponse response, const std::string& etag) {
    response.headers["etag"] = quoted_etag(etag);
    return response;
}

HttpResponse text_response(std::string body, const std::string& type) {
    return {.headers = {{"content-type", type + "; charset=utf-8"}}, .body = std::move(body)};
}

} // namespace pixelmill
