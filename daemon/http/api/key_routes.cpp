#include "config/stream_table.hpp"
#include "core/text.hpp"
#include "daemon/http/api/call.hpp"

#include <nlohmann/json.hpp>

namespace pixelmill::api {
namespace {

nlohmann::json describe_key(const StreamKey& key) {
    return {{"name", key.name}, {"scope", key.scope_name()}, {"created", key.created}};
}

} // namespace

HttpResponse get_keys(const Call& call) {
    auto list = nlohmann::json::array();
    for (const StreamKey& key : call.daemon.keys().of_stream(call.name()))
        list.push_back(describe_key(key));
    // A stream that the config lacks at present may still have keys.
    if (list.empty())
        std::ignore = call.supervisor().find(call.name());
    return json_response(list);
}

HttpResponse add_key(const Call& call) {
    const nlohmann::json body = call.body();
    const Field table(body);
    table.allow({"name", "scope"});
    const auto scope =
        named<KeyScope>(key_scope_names, table.choice_at("scope", key_scope_names, "pictures"));
    const auto claim =
        call.supervisor().claim_stream(call.name()); // So that the stream is not removed meanwhile.
    std::ignore = call.supervisor().find(call.name());
    const std::string secret = random_token();
    nlohmann::json answer =
        describe_key(call.daemon.keys().add(call.name(), table.at("name").text(), scope, secret));
    answer["key"] = secret;
    return json_response(answer, 201);
}

HttpResponse revoke_key(const Call& call) {
    // The message leaves out the name, in case it is the secret by mistake.
    if (!call.daemon.keys().revoke(call.name(), call.path.at("key")))
        throw NotFound("{} has no key of that name", call.name());
    return {.status = 204};
}

} // namespace pixelmill::api
