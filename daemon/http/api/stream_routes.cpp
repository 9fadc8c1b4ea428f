#include "config/config_file.hpp"
#include "config/secret_gaps.hpp"
#include "config/stream_table.hpp"
#include "daemon/http/api/call.hpp"
#include "daemon/http/api/status_json.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace pixelmill::api {
namespace {

using FilterTexts = std::vector<std::string>;

nlohmann::json stream_summary(const Call& call, const StreamStatus& status) {
    nlohmann::json summary = describe_stream(status);
    summary["masks"] = status.loaded->masks;
    summary["changed"] = call.supervisor().changed(status.name);
    summary["configured"] = call.supervisor().configured(status.name);
    return summary;
}

nlohmann::json stream_summaries(const Call& call) {
    auto list = nlohmann::json::array();
    for (const auto& [name, stream] : call.supervisor().streams())
        list.push_back(stream_summary(call, stream->status()));
    return list;
}

nlohmann::json folder_summaries(const Call& call) {
    auto list = nlohmann::json::array();
    for (const FolderStatus& folder : call.daemon.folders().status())
        list.push_back({{"name", folder.name},
                        {"current", folder.current},
                        {"waiting", folder.waiting},
                        {"done", folder.done},
                        {"failed", folder.failed},
                        {"error", folder.error}});
    return list;
}

int filter_index(const Call& call) {
    return call.number("index", 0, 1'000'000).value();
}

FilterTexts::iterator filter_at(FilterTexts& filters, const Call& call) {
    if (filter_index(call) >= std::ssize(filters))
        throw NotFound("{} has no filter {}; they count from 0", call.name(), filter_index(call));
    return filters.begin() + filter_index(call);
}

/// A value as it would be written after `key=`. A list has commas, and a list of lists semicolons as well.
std::string parameter_text(const Field& field, const nlohmann::json& value) {
    if (!value.is_array())
        return field.word();
    std::vector<std::string> words;
    for (const Field& item : field.items())
        words.push_back(parameter_text(item, value[words.size()]));
    return fmt::to_string(fmt::join(words, !value.empty() && value[0].is_array() ? ";" : ","));
}

/// Keeps all other changes waiting, once the request's conditions hold for the stream.
Supervisor::Turn lock_stream(const Call& call) {
    Supervisor::Turn turn = call.supervisor().take_turn();
    const Supervisor::Streams streams = call.supervisor().streams();
    call.require_conditions("stream",
                            streams.contains(call.name()) ? streams.at(call.name())->loaded()->etag : "");
    return turn;
}

HttpResponse edit_chain(const Call& call, const std::function<void(FilterTexts&)>& edit) {
    const auto turn = lock_stream(call);
    call.supervisor().edit(call.name(), [&](StreamSettings& settings) { edit(settings.filters); });
    return get_stream(call);
}

} // namespace

HttpResponse get_status(const Call& call) {
    return json_response({{"version", PIXELMILL_VERSION},
                          {"device", call.daemon.device_name()},
                          {"healthy", call.daemon.healthy()},
                          {"access", call.access == Access::control ? "control" : "view"},
                          {"config_error", call.daemon.config_error()},
                          {"streams", stream_summaries(call)},
                          {"folders", folder_summaries(call)}});
}

HttpResponse reload(const Call& call) {
    call.daemon.reload();
    return get_status(call);
}

HttpResponse get_streams(const Call& call) {
    return json_response(stream_summaries(call));
}

HttpResponse get_stream(const Call& call) {
    const StreamStatus status = call.supervisor().find(call.name())->status();
    nlohmann::json stream = stream_summary(call, status);
    stream["chain"] = describe_chain(*status.loaded);
    if (call.access == Access::control)
        stream["settings"] = write_stream(without_secrets(status.loaded->settings));
    return with_etag(json_response(stream), status.loaded->etag);
}

HttpResponse get_stream_toml(const Call& call) {
    const auto loaded = call.supervisor().find(call.name())->loaded();
    return text_response(stream_as_toml(call.name(), without_secrets(loaded->settings)));
}

HttpResponse put_stream(const Call& call) {
    const auto turn = lock_stream(call);
    const nlohmann::json body = call.body();
    const StreamSettings settings = read_stream(Field(body));
    refuse_secret_gaps(Field(body));
    const bool fresh = call.supervisor().put(call.name(), settings);
    HttpResponse response = get_stream(call);
    response.status = fresh ? 201 : 200;
    return response;
}

HttpResponse patch_stream(const Call& call) {
    const nlohmann::json body = call.body();
    Field(body).allow(stream_keys());
    const auto turn = lock_stream(call);
    call.supervisor().edit(call.name(), [&](StreamSettings& settings) {
        nlohmann::json table = write_stream(settings);
        table.merge_patch(body);
        settings = read_stream(Field(table));
        refuse_secret_gaps(Field(table));
    });
    return get_stream(call);
}

HttpResponse delete_stream(const Call& call) {
    const auto turn = lock_stream(call);
    call.supervisor().remove(call.name());
    return {.status = 204};
}

HttpResponse restart_stream(const Call& call) {
    const auto turn = lock_stream(call);
    call.supervisor().restart(call.name());
    return get_stream(call);
}

HttpResponse revert_stream(const Call& call) {
    const auto turn = lock_stream(call);
    call.supervisor().revert(call.name());
    return call.supervisor().streams().contains(call.name()) ? get_stream(call) : HttpResponse{.status = 204};
}

HttpResponse put_filters(const Call& call) {
    const nlohmann::json body = call.body();
    FilterTexts texts;
    for (const Field& item : Field(body).items())
        texts.push_back(item.filled_text());
    return edit_chain(call, [&](FilterTexts& filters) { filters = texts; });
}

HttpResponse add_filter(const Call& call) {
    const nlohmann::json body = call.body();
    const Field table(body);
    table.allow({"filter", "index"});
    return edit_chain(call, [&](FilterTexts& filters) {
        const auto index = table.find("index");
        const auto end = static_cast<double>(filters.size());
        filters.insert(filters.begin() + static_cast<int>(index ? index->number(0, end) : end),
                       table.at("filter").filled_text());
    });
}

HttpResponse put_filter(const Call& call) {
    const nlohmann::json body = call.body();
    const Field table(body);
    table.allow({"filter"});
    return edit_chain(
        call, [&](FilterTexts& filters) { *filter_at(filters, call) = table.at("filter").filled_text(); });
}

HttpResponse patch_filter(const Call& call) {
    const nlohmann::json body = call.body();
    Options values;
    for (const auto& [key, field] : Field(body).entries())
        values[key] = parameter_text(field, body[key]);
    const auto turn = lock_stream(call);
    call.supervisor().set_parameters(call.name(), filter_index(call), values);
    return get_stream(call);
}

HttpResponse delete_filter(const Call& call) {
    return edit_chain(call, [&](FilterTexts& filters) { filters.erase(filter_at(filters, call)); });
}

} // namespace pixelmill::api
