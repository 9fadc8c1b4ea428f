#include "config/config_file.hpp"

#include "av/input/input.hpp"
#include "av/output/output.hpp"
#include "config/address.hpp"
#include "config/event_rules.hpp"
#include "config/mqtt_table.hpp"
#include "config/redaction.hpp"
#include "config/stream_table.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "filter/preset.hpp"

#include <nlohmann/json.hpp>
#include <toml++/toml.h>

#include <sstream>

namespace pixelmill {
namespace {

/// A table of [folders], whose relative paths start at `base`.
FolderSettings read_folder(const Field& table, const std::filesystem::path& base) {
    table.allow({"watch", "output", "filters", "ext", "codec", "options", "audio", "fps", "jobs", "decoder",
                 "overwrite", "settle_seconds", "timeout_seconds"});
    FolderSettings folder{.watch = table.at("watch").nonempty_text(),
                          .output = table.at("output").nonempty_text(),
                          .filters = read_filters(table),
                          .ext = table.text_at("ext"),
                          .codec = table.text_at("codec"),
                          .options = table.options_at("options"),
                          .audio = table.boolean_at("audio", true),
                          .fps = read_fps(table),
                          .jobs = table.number_at("jobs", 1, 1024),
                          .decoder = table.choice_at("decoder", decoding_names, "auto"),
                          .overwrite = table.boolean_at("overwrite", false)};
    if (!folder.ext.empty() && !folder.ext.starts_with('.'))
        folder.ext.insert(0, ".");
    if (!folder.ext.empty() && !can_write_extension(folder.ext))
        table.at("ext").fail("no format for video or pictures has this extension");
    folder.settle_seconds = table.number_at("settle_seconds", 0.1, 86400).value_or(folder.settle_seconds);
    folder.timeout_seconds = table.number_at("timeout_seconds", 1, 86400).value_or(folder.timeout_seconds);

    std::error_code ignored; // The folder's scan reports paths that cannot be read.
    const auto real = [&](const std::string& path) { return weakly_canonical(base / path, ignored) / ""; };
    if (real(folder.watch).native().starts_with(real(folder.output).native()))
        table.at("output").fail("is the watched folder, or holds it, so outputs could land on inputs");
    return folder;
}

constexpr int config_version = 1;

/// Also notes the line of every key.
nlohmann::json as_json(const toml::node& node, const std::string& key, Field::Locations& locations) {
    locations[key] = fmt::format("{}:{}", *node.source().path, node.source().begin.line);
    if (const auto* table = node.as_table()) {
        auto object = nlohmann::json::object();
        for (const auto& [name, value] : *table)
            object[name.str()] = as_json(value, Field::child_key(key, name.str()), locations);
        return object;
    }
    if (const auto* array = node.as_array()) {
        auto list = nlohmann::json::array();
        for (const toml::node& item : *array)
            list.push_back(as_json(item, Field::item_key(key, list.size()), locations));
        return list;
    }
    if (const auto* text = node.as_string())
        return text->get();
    if (const auto* integer = node.as_integer())
        return integer->get();
    if (const auto* number = node.as_floating_point())
        return number->get();
    if (const auto* boolean = node.as_boolean())
        return boolean->get();
    return nullptr; // No key takes a date or a time.
}

void append_as_toml(toml::array& list, const nlohmann::json& value) {
    toml::array items;
    if (value.is_structured())
        for (const nlohmann::json& item : value)
            append_as_toml(items, item);
    if (value.is_object()) {
        toml::table table;
        for (std::size_t i = 0; const auto& entry : value.items())
            table.insert(entry.key(), std::move(items[i++]));
        table.is_inline(true);
        list.push_back(std::move(table));
    } else if (value.is_array()) {
        list.push_back(std::move(items));
    } else if (value.is_string()) {
        list.push_back(value.get<std::string>());
    } else if (value.is_boolean()) {
        list.push_back(value.get<bool>());
    } else {
        list.push_back(value.get<double>());
    }
}

toml::table parse_toml(const std::filesystem::path& file) {
    try {
        return toml::parse(read_text_file(file, 1 << 20), file.string());
    } catch (const toml::parse_error& error) {
        // The rest of the description quotes the file, perhaps from a password.
        const std::string_view description = error.description();
        const auto location = error.source().begin;
        throw UsageError("{}:{}: {} at column {}", file.string(), location.line,
                         description.substr(0, description.find(", saw '")), location.column);
    } catch (const Error& error) {
        throw UsageError("{}", error.what());
    }
}

HttpSettings read_http(const Field& table, const std::filesystem::path& folder) {
    table.allow({"listen", "token_file", "view_token_file"});
    HttpSettings http;
    if (const auto listen = table.find("listen")) {
        http.listen = listen->text();
        listen->verify([&] { Address::parse(http.listen, folder); });
    }
    const Field token_file = table.at("token_file");
    http.token_file = token_file.text();
    token_file.verify([&] { read_token(folder / http.token_file); });
    if (const auto view = table.find("view_token_file")) {
        http.view_token_file = view->text();
        view->verify([&] {
            if (read_token(folder / http.view_token_file) == read_token(folder / http.token_file))
                throw UsageError("it holds the same token as token_file");
        });
    }
    return http;
}

Settings read_top_level(const Field& root, const std::filesystem::path& folder) {
    if (const auto version = root.find("version"); version && version->number(1, 1e9) != config_version)
        version->fail(fmt::format("this Pixelmill reads configs of version {}", config_version));
    root.allow({"version", "control", "state_dir", "device", "storage", "worker_megabytes", "http", "mqtt",
                "streams", "folders"});

    Settings settings{.folder = folder};
    if (const auto control = root.find("control")) {
        settings.control = control->text();
        control->verify([&] {
            if (Address::parse(settings.control, folder).is_tcp())
                throw UsageError("expected a socket file; [http] opens a TCP port, with a token");
        });
    }
    settings.state_dir = root.text_at("state_dir", settings.state_dir);
    if (const auto device = root.find("device"))
        settings.device.device = device->word();
    settings.worker_megabytes = root.number_at("worker_megabytes", 1, 1e9);
    if (const auto storage = root.find("storage"))
        settings.device.storage = named<StorageChoice>(storage_names, storage->choice(storage_names));
    if (const auto http = root.find("http"))
        settings.http = read_http(*http, folder);
    if (const auto mqtt = root.find("mqtt"))
        settings.mqtt = read_mqtt(*mqtt, folder);
    return settings;
}

void check_filters(const Field& table, const Settings& settings, const ConfigChecks& checks,
                   bool in_folder = false) {
    if (const auto filters = table.find("filters"); filters && checks.filter)
        for (bool first = true; const Field& filter : filters->items())
            filter.verify([&] {
                checks.filter({filter.text(), std::exchange(first, false), in_folder}, settings);
            });
}

/// Nothing if a filter cannot be read. That is the stream's own fault, and not the config's.
std::optional<Chain> readable_chain(const StreamSettings& stream, const std::filesystem::path& folder) try {
    return parse_chain(stream.filters, folder);
} catch (const Error&) {
    return std::nullopt;
}

void check_against_chain(const OutputSettings& output, const StreamSettings& stream,
                         const std::filesystem::path& folder) {
    if (output.when.empty() && !output.copies())
        return;
    if (const auto chain = readable_chain(stream, folder)) {
        require_known_result(output, *chain);
        require_copyable(output, *chain);
    }
}

void check_stream(const Field& table, const std::string& name, const Settings& settings,
                  const ConfigChecks& checks, TargetClaims& claims) {
    const StreamSettings& stream = settings.streams.at(name);
    refuse_redacted_secrets(table);
    const bool reads_beside = parents_of(stream).size() > (stream.input.parent() ? 1 : 0);
    table.at(reads_beside ? "filters" : "input").verify([&] { require_real_input(settings.streams, name); });
    if (!stream.input.password_file.empty())
        table.at("password_file").verify([&] { read_secret(settings.folder / stream.input.password_file); });
    check_filters(table, settings, checks);
    for (std::size_t i = 0; i < stream.outputs.size(); ++i)
        table.at("outputs").items()[i].verify([&] {
            claims.claim(name, stream.outputs[i]);
            check_against_chain(stream.outputs[i], stream, settings.folder);
            if (checks.output)
                checks.output(stream.outputs[i]);
        });
}

using Tables = std::map<std::string, Field>;

Tables tables_at(const Field& root, const std::string& key) {
    const auto field = root.find(key);
    Tables tables = field ? field->entries() : Tables{};
    for (const auto& entry : tables)
        entry.second.verify([&] { require_name(entry.first); });
    return tables;
}

void keep_only(const std::vector<std::string>& only, Settings& settings) {
    std::vector<std::string> names;
    const auto left_out = [&](const auto& entry) {
        names.push_back(entry.first);
        return std::ranges::count(only, entry.first) == 0;
    };
    std::erase_if(settings.streams, left_out);
    std::erase_if(settings.folders, left_out);
    if (settings.mqtt)
        settings.mqtt->part = only.front();
    for (const std::string& name : only)
        if (std::ranges::count(names, name) == 0)
            throw UsageError("--only: the config has no stream or folder '{}'{}", name,
                             suggestion(name, names));
    for (const auto& [name, stream] : settings.streams)
        for (const std::string& parent : parents_of(stream))
            if (!settings.streams.contains(parent))
                throw UsageError("--only: {0} reads stream:{1}, so name {1} too", name, parent);
}

} // namespace

Settings load_config(const std::filesystem::path& file, const ConfigChecks& checks,
                     const std::vector<std::string>& only) {
    Field::Locations locations;
    const nlohmann::json document = as_json(parse_toml(file), "", locations);
    const Field root(document, &locations);
    Settings settings = read_top_level(root, absolute(file).parent_path());
    const Tables streams = tables_at(root, "streams");
    const Tables folders = tables_at(root, "folders");
    for (const auto& [name, table] : streams)
        settings.streams[name] = read_stream(table);
    for (const auto& [name, table] : folders)
        settings.folders[name] = read_folder(table, settings.folder);
    if (!only.empty())
        keep_only(only, settings);

    if (settings.streams.size() > max_streams)
        root.at("streams").fail(
            fmt::format("more streams than the limit of {}; share them out with --only", max_streams));
    TargetClaims claims(settings);
    for (const auto& [name, stream] : settings.streams)
        check_stream(streams.at(name), name, settings, checks, claims);
    for (const auto& [name, folder] : settings.folders) {
        refuse_redacted_secrets(folders.at(name));
        if (!parents_of({.filters = folder.filters}).empty())
            folders.at(name).at("filters").fail("a folder's filters cannot read a stream");
        check_filters(folders.at(name), settings, checks, true);
    }
    return settings;
}

std::string read_secret(const std::filesystem::path& file) {
    std::string secret = read_text_file(file, 4096);
    while (secret.ends_with('\n'))
        secret.pop_back();
    return secret;
}

std::string read_token(const std::filesystem::path& file) {
    std::string token(trimmed(read_secret(file)));
    if (token.empty() || token.find('\n') != std::string::npos)
        throw Error("{} must hold a token on one line; `openssl rand -hex 32` makes one", file.string());
    return token;
}

std::string stream_as_toml(const std::string& name, const StreamSettings& stream) {
    std::ostringstream text;
    text << "[streams." << name << "]\n";
    const nlohmann::json table = write_stream(stream);
    // Key by key, since a toml::table would sort them.
    for (toml::array values; const std::string& key : stream_keys())
        if (table.contains(key)) {
            append_as_toml(values, table[key]);
            text << key << " = "
                 << toml::toml_formatter(values.back(), toml::format_flags::allow_unicode_strings |
                                                            toml::format_flags::indentation)
                 << '\n';
        }
    return text.str();
}

} // namespace pixelmill
