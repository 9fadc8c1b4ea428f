#include "config/stream_table.hpp"
#include "core/files.hpp"
#include "daemon/http/api/api.hpp"
#include "tests/support/test.hpp"

#include <nlohmann/json.hpp>

#include <set>

namespace pixelmill::test {
namespace {

nlohmann::json openapi() {
    return nlohmann::json::parse(read_file(PIXELMILL_SOURCE_DIR "/daemon/console/openapi.json", 1 << 20));
}

std::string route_text(std::string method, std::string_view path, Access access, std::string_view key_scope) {
    std::ranges::transform(method, method.begin(), [](unsigned char c) { return std::toupper(c); });
    constexpr std::array who{"anyone", "view", "control"};
    return method + " " + std::string(path) + " for " + who.at(static_cast<std::size_t>(access)) + " " +
           std::string(key_scope);
}

Access least_access(const nlohmann::json& security) {
    const auto is_view = [](const nlohmann::json& scheme) { return scheme.contains("view"); };
    if (security.empty())
        return Access::anyone;
    return std::any_of(security.begin(), security.end(), is_view) ? Access::view : Access::control;
}

/// Empty if no key will do.
std::string described_key_scope(const nlohmann::json& security) {
    for (const nlohmann::json& scheme : security)
        for (const std::string& scope : key_scope_names)
            if (scheme.contains(scope + "Key"))
                return scope;
    return {};
}

} // namespace

TEST_CASE("the OpenAPI description has exactly the routes that are served, with their access") {
    const nlohmann::json description = openapi();
    std::set<std::string> described;
    for (const auto& path : description.at("paths").items())
        for (const auto& operation : path.value().items()) {
            if (operation.key() == "parameters")
                continue;
            const nlohmann::json security = operation.value().value("security", description.at("security"));
            described.insert(route_text(operation.key(), path.key(), least_access(security),
                                        described_key_scope(security)));
        }

    std::set<std::string> served;
    for (const Route& route : api_routes())
        served.insert(route_text(
            std::string(route.method), route.path, route.access,
            route.key_scope ? key_scope_names.at(static_cast<std::size_t>(*route.key_scope)) : ""));
    CHECK(described == served);
}

TEST_CASE("the OpenAPI description has exactly the keys of a stream's table") {
    const nlohmann::json keys = openapi().at("/components/schemas/Settings/properties"_json_pointer);
    CHECK(keys.size() == stream_keys().size());
    for (const std::string& key : stream_keys())
        CHECK(keys.contains(key));
}

} // namespace pixelmill::test
