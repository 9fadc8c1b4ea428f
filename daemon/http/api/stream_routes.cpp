#include "av/url.hpp"
#include "config/config_file.hpp"
#include "config/redaction.hpp"
#include "config/stream_table.hpp"
#include "core/text.hpp"
#include "daemon/http/api/call.hpp"
#include "filter/parse/catalogue.hpp"
#include "filter/parse/shell_words.hpp"
#include "filter/preset.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace pixelmill::api {
namespace {

double milliseconds_of(Time time) {
    return std::round(to_seconds(time) * 1e6) / 1e3;
}

nlohmann::json describe_output(const OutputSettings& settings, const OutputStatus& status) {
    return {{"kind", key_of(settings.kind)},
            {"target", settings.may_hold_url() ? shown_location(settings.target) : settings.target},
            {"working", status.working},
            {"error", status.error},
            {"copying", status.copying},
            {"readers", status.readers},
            {"dropped", status.dropped}};
}

nlohmann::json describe_last_failure(const StreamRunnerStatus& runner) {
    if (runner.last_failure.empty())
        return nullptr;
    return {{"cause", runner.last_failure}, {"time", std::chrono::system_clock::to_time_t(runner.failed_at)}};
}

/// What the viewing token may see too, so it holds no secret.
nlohmann::json stream_summary(const Call& call, const StreamStatus& status) {
    const StreamStats& stats = status.runner.stats;
    auto outputs = nlohmann::json::array();
    for (const auto& [settings, output] : status.outputs)
        outputs.push_back(describe_output(settings, output));
    auto passes = nlohmann::json::array();
    for (const DeviceTimings::Pass& pass : stats.device.passes)
        passes.push_back({{"name", pass.name},
                          {"ms", milliseconds_of(pass.time / std::max<std::int64_t>(1, pass.frames))}});
    const Size size = status.source.size.value_or(Size{});

    return {{"name", status.name},
            {"state", status.state()},
            {"error", status.error()},
            {"input", shown_location(status.loaded->settings.input.location)},
            {"reads", parents_of(status.loaded->settings)},
            {"width", size.width},
            {"height", size.height},
            {"output_width", stats.output_size.width},
            {"output_height", stats.output_size.height},
            {"hidden", status.loaded->settings.hidden},
            {"fps", std::round(status.rate * 10) / 10},
            {"delay_ms", milliseconds_of(stats.delay)},
            {"frames_in", status.source.frames},
            {"frames_out", stats.frames_out},
            {"frames_dropped", status.dropped()},
            {"reconnects", status.source.reconnects},
            {"worker", status.runner.worker},
            {"last_failure", describe_last_failure(status.runner)},
            {"readers", status.readers()},
            {"filters", without_secrets(StreamSettings{.filters = status.loaded->settings.filters}).filters},
            {"outputs", outputs},
            {"passes", passes},
            {"masks", status.loaded->masks},
            {"changed", call.supervisor().changed(status.name)},
            {"configured", call.supervisor().configured(status.name)}};
}

nlohmann::json describe_in_chain(const Filter& filter) {
    nlohmann::json entry = describe_filter(filter.name(), filter.file());
    entry["built_in"] = filter.file().built_in;
    entry["values"] = values_without_secrets(filter);
    return entry;
}

nlohmann::json describe_preset(const LoadedStream& loaded, std::size_t index) {
    std::vector<std::string> texts;
    for (const Filter& filter : loaded.entry(index).filters)
        texts.push_back(without_secrets(filter.text()));
    std::string_view text = loaded.settings.filters[index];
    return {{"name", take_shell_word(text)},
            {"description", "A preset, whose values are changed in its file."},
            {"example", ""},
            {"hides_areas", std::ranges::count(loaded.masks, index) > 0},
            {"parameters", nlohmann::json::array()},
            {"built_in", false},
            {"values", nlohmann::json::object()},
            {"filters", texts}};
}

nlohmann::json describe_chain(const LoadedStream& loaded) {
    auto chain = nlohmann::json::array();
    for (std::size_t i = 0; i + 1 < loaded.lengths.size(); ++i)
        chain.push_back(is_preset(loaded.settings.filters[i])
                            ? describe_preset(loaded, i)
                            : describe_in_chain(loaded.chain[loaded.lengths[i]]));
    return chain;
}

using FilterTexts = std::vector<std::string>;

nlohmann::json stream_summaries(const Call& call) {
    auto list = nlohmann::json::array();
    for (const auto& [name, stream] : call.streams())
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

nlohmann::json describe_mqtt(const std::optional<MqttStatus>& status) {
    if (!status)
        return nullptr;
    return {{"connected", status->connected}, {"error", status->error}};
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

/// Locks out other changes to the stream, and checks the request's If-Match and If-None-Match against the
/// stream.
Claims::Claim lock_stream(const Call& call) {
    Claims::Claim lock = call.supervisor().claim_stream(call.name());
    const auto loaded = call.supervisor().loaded_of(call.name());
    call.require_conditions("stream", loaded ? loaded->etag : "");
    return lock;
}

HttpResponse edit_chain(const Call& call, const std::function<void(FilterTexts&)>& edit) {
    const auto lock = lock_stream(call);
    call.supervisor().edit(call.name(), [&](StreamSettings& settings) {
        const FilterTexts current = settings.filters;
        edit(settings.filters);
        for (std::string& filter : settings.filters)
            filter = with_secrets_restored(filter, current);
    });
    return get_stream(call);
}

} // namespace

HttpResponse get_status(const Call& call) {
    return json_response({{"version", PIXELMILL_VERSION},
                          {"device", call.daemon.device_name()},
                          {"healthy", call.daemon.healthy()},
                          {"access", call.access == Access::control ? "control" : "view"},
                          {"config_error", call.daemon.config_error()},
                          {"mqtt", describe_mqtt(call.daemon.events().mqtt().status())},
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
    const auto lock = lock_stream(call);
    const nlohmann::json body = call.body();
    const StreamSettings settings = read_stream(Field(body));
    refuse_redacted_secrets(Field(body));
    // Keys can be left from a stream of this name that the config once had. They are not for the new one.
    if (!call.supervisor().loaded_of(call.name()))
        call.daemon.keys().revoke_all(call.name());
    const bool is_new = call.supervisor().put(call.name(), settings);
    HttpResponse response = get_stream(call);
    response.status = is_new ? 201 : 200;
    return response;
}

HttpResponse patch_stream(const Call& call) {
    const nlohmann::json body = call.body();
    Field(body).allow(stream_keys());
    const auto lock = lock_stream(call);
    call.supervisor().edit(call.name(), [&](StreamSettings& settings) {
        nlohmann::json table = write_stream(settings);
        table.merge_patch(body);
        settings = read_stream(Field(table));
        refuse_redacted_secrets(Field(table));
    });
    return get_stream(call);
}

HttpResponse delete_stream(const Call& call) {
    const auto lock = lock_stream(call);
    call.supervisor().remove(call.name());
    call.daemon.keys().revoke_all(call.name());
    return {.status = 204};
}

HttpResponse restart_stream(const Call& call) {
    const auto lock = lock_stream(call);
    call.supervisor().restart(call.name());
    return get_stream(call);
}

HttpResponse revert_stream(const Call& call) {
    const auto lock = lock_stream(call);
    call.supervisor().revert(call.name());
    return call.supervisor().loaded_of(call.name()) ? get_stream(call) : HttpResponse{.status = 204};
}

HttpResponse put_filters(const Call& call) {
    const nlohmann::json body = call.body();
    FilterTexts texts;
    for (const Field& item : Field(body).items())
        texts.push_back(item.nonempty_text());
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
                       table.at("filter").nonempty_text());
    });
}

HttpResponse put_filter(const Call& call) {
    const nlohmann::json body = call.body();
    const Field table(body);
    table.allow({"filter"});
    return edit_chain(
        call, [&](FilterTexts& filters) { *filter_at(filters, call) = table.at("filter").nonempty_text(); });
}

HttpResponse patch_filter(const Call& call) {
    const nlohmann::json body = call.body();
    Options values;
    for (const auto& [key, field] : Field(body).entries()) {
        values[key] = parameter_text(field, body[key]);
        for (const std::string_view line : split(values[key], '\n'))
            if (line.find("://") != std::string_view::npos)
                refuse_redacted_value(std::string(line));
    }
    const auto lock = lock_stream(call);
    call.supervisor().set_parameters(call.name(), filter_index(call), values);
    return get_stream(call);
}

HttpResponse delete_filter(const Call& call) {
    return edit_chain(call, [&](FilterTexts& filters) { filters.erase(filter_at(filters, call)); });
}

} // namespace pixelmill::api
