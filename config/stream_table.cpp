#include "config/stream_table.hpp"

#include "av/input/input.hpp"
#include "av/url.hpp"
#include "av/wire_format.hpp"
#include "config/address.hpp"
#include "config/filter_texts.hpp"
#include "core/text.hpp"

#include <nlohmann/json.hpp>

#include <set>

namespace pixelmill {
namespace {

using Kind = OutputSettings::Kind;

/// The key that holds the target, in the order of Kind.
const std::vector<std::string> target_keys{"listen", "push", "record", "device", "webhook"};

Kind output_kind(const Field& table) {
    table.allow({"listen", "push", "record", "device", "webhook", "format", "pixels", "codec", "options",
                 "audio", "segment_seconds", "keep_hours", "keep_megabytes", "when", "before", "after"});
    const auto given = [&](const std::string& key) { return table.find(key).has_value(); };
    if (std::ranges::count_if(target_keys, given) != 1)
        table.fail("an output has exactly one of listen, push, record, device and webhook");
    return static_cast<Kind>(std::ranges::find_if(target_keys, given) - target_keys.begin());
}

bool is_http_url(const std::string& text) {
    const std::optional<Url> url = Url::parse(text);
    return url && (url->scheme() == "http" || url->scheme() == "https") && !url->host().empty();
}

void require_target(const OutputSettings& output) {
    const bool url = output.target.find("://") != std::string::npos;
    if (output.kind == Kind::listen && Address::parse(output.target).is_tcp() && output.format == "shared")
        throw UsageError("shared memory needs a socket file, not a TCP port");
    if (output.kind == Kind::push && !url)
        throw UsageError("expected a URL, such as rtsp://127.0.0.1:8554/door");
    if (output.kind == Kind::webhook && !is_http_url(output.target))
        throw UsageError("expected an http or https URL, such as http://127.0.0.1:8123/api/webhook/door");
    if (output.kind == Kind::record && (url || output.target.find('%') == std::string::npos))
        throw UsageError("expected a file name with the time in it, such as door/%Y%m%d-%H%M%S.mp4");
}

void refuse_misplaced_keys(const Field& table, const OutputSettings& output) {
    const auto only = [&](bool fits, const std::vector<std::string>& keys, std::string_view where) {
        for (const std::string& key : keys)
            if (const auto field = table.find(key); field && !fits)
                field->fail(fmt::format("applies only to {}", where));
    };
    const bool raw = output.is_direct_socket() || output.format == "y4m" || output.kind == Kind::device;
    only(output.sends_frames(), {"pixels"}, "a socket with the frames or the shared format");
    const bool webhook = output.kind == Kind::webhook;
    only(!raw && !webhook, {"codec"}, "outputs that encode: mpegts, nut, push and record");
    only(!raw, {"options"}, "mpegts, nut, push, record and webhook");
    only(!webhook, {"audio"}, "listen, push, record and device");
    only(output.kind == Kind::record, {"segment_seconds", "keep_hours", "keep_megabytes"}, "record");
    only(output.kind != Kind::device && !webhook, {"format"}, "listen, push and record");
    only(output.kind == Kind::record || webhook, {"when", "after"}, "record and webhook");
    only(output.kind == Kind::record, {"before"}, "record");
    only(table.find("when").has_value(), {"before", "after"}, "an output that has when");
    if (const auto options = table.find("options"); options && webhook)
        options->allow({"ca_file", "cert_file", "key_file", "tls_verify"});
}

void read_event_keys(const Field& table, OutputSettings& output) {
    if (table.find("when") || output.kind == Kind::webhook)
        output.when = table.at("when").nonempty_text();
    // The name becomes a part of MQTT topics, also while the filters cannot be read to check it.
    if (!output.when.empty())
        table.at("when").verify([&] { require_name(output.when); });
    output.before = table.number_at("before", 0, 300).value_or(output.before);
    output.after = table.number_at("after", 0, 3600);
}

OutputSettings read_output(const Field& table) {
    OutputSettings output{.kind = output_kind(table)};
    const Field target = table.at(key_of(output.kind));
    output.target = target.nonempty_text();
    if (const auto format = table.find("format"))
        output.format = output.kind == Kind::listen
                            ? format->choice({"frames", "shared", "results", "nut", "y4m", "mpegts"})
                            : format->text();
    target.verify([&] { require_target(output); });

    refuse_misplaced_keys(table, output);
    output.pixels = table.choice_at("pixels", wire::pixel_names(), output.pixels);
    output.codec = table.text_at("codec");
    output.options = table.options_at("options");
    output.audio = table.boolean_at("audio", output.audio);
    output.segment_seconds = table.number_at("segment_seconds", 1, 86400).value_or(output.segment_seconds);
    output.keep_hours = table.number_at("keep_hours", 0.0001, 1e6);
    output.keep_megabytes = table.number_at("keep_megabytes", 0.01, 1e12);
    read_event_keys(table, output);
    return output;
}

InputSettings read_input(const Field& table) {
    InputSettings input{.location = table.at("input").nonempty_text(),
                        .format = table.text_at("input_format"),
                        .options = table.options_at("input_options"),
                        .username = table.text_at("username"),
                        .password = table.text_at("password"),
                        .password_file = table.text_at("password_file")};
    if (input.location == "-")
        table.at("input").fail("a stream cannot read standard input");
    if (!input.password.empty() && !input.password_file.empty())
        table.at("password_file").fail("give either password or password_file");
    if (input.username.empty() && !(input.password.empty() && input.password_file.empty()))
        table.fail("a password needs a username");
    if (!input.username.empty() && input.location.find("://") == std::string::npos)
        table.at("username").fail("applies only to an input that is a URL");

    input.transport = table.choice_at("transport", {"tcp", "udp"}, input.transport);
    input.decoder = table.choice_at("decoder", decoding_names, input.decoder);
    input.loop = table.boolean_at("loop", input.loop);
    input.timeout_seconds = table.number_at("timeout_seconds", 0.5, 3600).value_or(input.timeout_seconds);
    return input;
}

std::vector<Field> items_at(const Field& table, const std::string& key, std::size_t limit) {
    const auto list = table.find(key);
    std::vector<Field> items = list ? list->items() : std::vector<Field>{};
    if (items.size() > limit)
        list->fail(fmt::format("has more entries than the limit of {}", limit));
    return items;
}

template <typename T>
void put(nlohmann::json& table, const char* key, const T& value, const T& default_value = {}) {
    if (value != default_value)
        table[key] = value;
}

void put(nlohmann::json& table, const char* key, const std::optional<double>& value) {
    if (value)
        table[key] = *value;
}

nlohmann::json write_output(const OutputSettings& output) {
    const OutputSettings defaults;
    nlohmann::json table{{key_of(output.kind), output.target}};
    put(table, "format", output.format);
    put(table, "pixels", output.pixels, defaults.pixels);
    put(table, "codec", output.codec);
    put(table, "options", output.options);
    put(table, "audio", output.audio, defaults.audio);
    put(table, "segment_seconds", output.segment_seconds, defaults.segment_seconds);
    put(table, "keep_hours", output.keep_hours);
    put(table, "keep_megabytes", output.keep_megabytes);
    put(table, "when", output.when);
    put(table, "before", output.before, defaults.before);
    put(table, "after", output.after);
    return table;
}

} // namespace

void require_name(std::string_view name) {
    const auto fits = [](unsigned char c) { return c < 128 && (std::isalnum(c) || c == '_' || c == '-'); };
    if (name.empty() || name.size() > 64 || !std::ranges::all_of(name, fits))
        throw UsageError("a name is 1 to 64 of the characters A-Z, a-z, 0-9, _ and -");
}

const std::string& key_of(OutputSettings::Kind kind) {
    return target_keys.at(static_cast<std::size_t>(kind));
}

std::vector<std::string> read_filters(const Field& table) {
    std::vector<std::string> filters;
    for (const Field& filter : items_at(table, "filters", max_filters))
        filters.push_back(filter.nonempty_text());
    return filters;
}

std::optional<double> read_fps(const Field& table) {
    return table.number_at("fps", 0.001, 1000);
}

const std::vector<std::string>& stream_keys() {
    static const std::vector<std::string> keys{
        "input",   "input_format",    "input_options", "username", "password", "password_file", "transport",
        "decoder", "timeout_seconds", "loop",          "fps",      "filters",  "outputs",       "hidden"};
    return keys;
}

StreamSettings read_stream(const Field& table) {
    table.allow(stream_keys());
    StreamSettings stream{.input = read_input(table),
                          .fps = read_fps(table),
                          .filters = read_filters(table),
                          .hidden = table.boolean_at("hidden", false)};
    for (const Field& output : items_at(table, "outputs", 16))
        if (stream.outputs.emplace_back(read_output(output)).copies() && stream.input.parent())
            output.at("codec").fail("copy needs a camera's packets, which a stream: input does not have");
    return stream;
}

nlohmann::json write_stream(const StreamSettings& stream) {
    const InputSettings defaults;
    const InputSettings& input = stream.input;
    nlohmann::json table{
        {"input", input.location}, {"filters", stream.filters}, {"outputs", nlohmann::json::array()}};
    put(table, "input_format", input.format);
    put(table, "input_options", input.options);
    put(table, "username", input.username);
    put(table, "password", input.password);
    put(table, "password_file", input.password_file);
    put(table, "transport", input.transport, defaults.transport);
    put(table, "decoder", input.decoder, defaults.decoder);
    put(table, "timeout_seconds", input.timeout_seconds, defaults.timeout_seconds);
    put(table, "loop", input.loop);
    put(table, "fps", stream.fps);
    put(table, "hidden", stream.hidden);
    for (const OutputSettings& output : stream.outputs)
        table["outputs"].push_back(write_output(output));
    return table;
}

std::vector<std::string> parents_of(const StreamSettings& stream) {
    std::vector<std::string> parents;
    if (const auto parent = stream.input.parent())
        parents.push_back(*parent);
    for (const std::string& filter : stream.filters)
        std::ranges::move(streams_named_in(filter), std::back_inserter(parents));
    return parents;
}

std::set<std::string> ancestors_of(const StreamsByName& streams, const std::string& name) {
    std::set<std::string> ancestors;
    for (std::vector<std::string> pending = parents_of(streams.at(name)); !pending.empty();) {
        const std::string parent = std::move(pending.back());
        pending.pop_back();
        if (streams.contains(parent) && ancestors.insert(parent).second)
            std::ranges::move(parents_of(streams.at(parent)), std::back_inserter(pending));
    }
    return ancestors;
}

void require_real_input(const StreamsByName& streams, const std::string& name) {
    for (const std::string& parent : parents_of(streams.at(name))) {
        if (streams.contains(parent))
            continue;
        std::vector<std::string> names;
        for (const auto& stream : streams)
            if (stream.first != name)
                names.push_back(stream.first);
        throw UsageError("stream {} reads stream:{}, but there is no such stream{}", name, parent,
                         suggestion(parent, names));
    }
    if (ancestors_of(streams, name).contains(name))
        throw UsageError("stream {} reads its own frames; streams cannot read each other in a circle", name);
}

std::vector<std::string> parents_first(const StreamsByName& streams) {
    std::vector<std::string> names;
    std::set<std::string> seen;
    const std::function<void(const std::string&)> add = [&](const std::string& name) {
        if (!streams.contains(name) || !seen.insert(name).second)
            return;
        std::ranges::for_each(parents_of(streams.at(name)), add);
        names.push_back(name);
    };
    for (const auto& entry : streams)
        add(entry.first);
    return names;
}

TargetClaims::TargetClaims(const Settings& settings) : folder_(settings.folder) {
    claim(Address::parse(settings.control, folder_).text(), "the control socket");
    if (settings.http)
        claim(Address::parse(settings.http->listen, folder_).text(), "[http]");
}

void TargetClaims::claim(const std::string& stream, const OutputSettings& output) {
    std::string target = output.target;
    if (output.kind == Kind::listen)
        target = Address::parse(target, folder_).text();
    else if (output.kind == Kind::webhook) // It may take the events of many streams and results.
        target = fmt::format("{} {} {}", target, stream, output.when);
    else if (output.kind != Kind::push)
        target = (folder_ / target).lexically_normal();
    claim(target, "stream " + stream);
}

void TargetClaims::claim(const std::string& target, const std::string& owner) {
    const auto [claimed, is_new] = owners_.try_emplace(target, owner);
    if (!is_new)
        throw UsageError("{} has the same target as {}", owner, claimed->second);
}

} // namespace pixelmill
