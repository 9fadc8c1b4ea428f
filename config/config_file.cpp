#include "config/config_file.hpp"

#include "config/address.hpp"
#include "config/stream_table.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

#include <nlohmann/json.hpp>
#include <toml++/toml.h>

namespace pixelmill {
namespace {

constexpr int config_version = 1;

/// Also notes the line of every key.
nlohmann::json as_json(const toml::node& node, const std::string& key, Field::Places& places) {
    places[key] = fmt::format("{}:{}", *node.source().path, node.source().begin.line);
    if (const auto* table = node.as_table()) {
        auto object = nlohmann::json::object();
        for (const auto& [name, value] : *table)
            object[name.str()] = as_json(value, Field::child_key(key, name.str()), places);
        return object;
    }
    if (const auto* array = node.as_array()) {
        auto list = nlohmann::json::array();
        for (const toml::node& item : *array)
            list.push_back(as_json(item, Field::item_key(key, list.size()), places));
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

toml::table parse_toml(const std::filesystem::path& file) {
    try {
        return toml::parse(read_text_file(file, 1 << 20), file.string());
    } catch (const toml::parse_error& error) {
        // The rest of the description quotes the file, perhaps from a password.
        const std::string_view description = error.description();
        const auto place = error.source().begin;
        throw UsageError("{}:{}: {} at column {}", file.string(), place.line,
                         description.substr(0, description.find(", saw '")), place.column);
    } catch (const Error& error) {
        throw UsageError("{}", error.what());
    }
}

HttpSettings read_http(const Field& table, const std::filesystem::path& folder) {
    table.allow({"listen", "token_file"});
    HttpSettings http;
    if (const auto listen = table.find("listen")) {
        http.listen = listen->text();
        listen->verify([&] { Address::parse(http.listen, folder); });
    }
    const Field token_file = table.at("token_file");
    http.token_file = token_file.text();
    token_file.verify([&] { read_token(http, folder); });
    return http;
}

Settings read_top_level(const Field& root, const std::filesystem::path& folder) {
    if (const auto version = root.find("version"); version && version->number(1, 1e9) != config_version)
        version->fail(fmt::format("this Pixelmill reads configs of version {}", config_version));
    root.allow({"version", "control", "state_dir", "device", "storage", "http", "streams"});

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
    if (const auto storage = root.find("storage")) {
        const std::string choice = storage->choice({"auto", "image", "buffer"});
        if (choice != "auto")
            settings.device.storage = choice == "image" ? StorageChoice::image : StorageChoice::buffer;
    }
    if (const auto http = root.find("http"))
        settings.http = read_http(*http, folder);
    return settings;
}

void check_stream(const Field& table, const std::string& name, const Settings& settings,
                  const ConfigChecks& checks, TargetClaims& claims) {
    const StreamSettings& stream = settings.streams.at(name);
    table.at("input").verify([&] { require_real_input(settings.streams, name); });
    if (!stream.input.password_file.empty())
        table.at("password_file").verify([&] { read_secret(settings.folder / stream.input.password_file); });
    for (std::size_t i = 0; checks.filter && i < stream.filters.size(); ++i)
        table.at("filters").items()[i].verify([&] { checks.filter(stream.filters[i], settings.folder); });
    for (std::size_t i = 0; i < stream.outputs.size(); ++i)
        table.at("outputs").items()[i].verify([&] {
            claims.claim(name, stream.outputs[i]);
            if (checks.output)
                checks.output(stream.outputs[i]);
        });
}

void read_streams(const Field& streams, Settings& settings, const ConfigChecks& checks) {
    const auto tables = streams.entries();
    if (tables.size() > max_streams)
        streams.fail(fmt::format("more streams than the limit of {}", max_streams));
    for (const auto& entry : tables) {
        entry.second.verify([&] { require_stream_name(entry.first); });
        settings.streams[entry.first] = read_stream(entry.second);
    }
    TargetClaims claims(settings);
    for (const auto& [name, table] : tables)
        check_stream(table, name, settings, checks, claims);
}

} // namespace

Settings load_config(const std::filesystem::path& file, const ConfigChecks& checks) {
    Field::Places places;
    const nlohmann::json document = as_json(parse_toml(file), "", places);
    const Field root(document, &places);
    Settings settings = read_top_level(root, absolute(file).parent_path());
    if (const auto streams = root.find("streams"))
        read_streams(*streams, settings, checks);
    return settings;
}

std::string read_secret(const std::filesystem::path& file) {
    std::string secret = read_text_file(file, 4096);
    while (secret.ends_with('\n'))
        secret.pop_back();
    return secret;
}

std::string read_token(const HttpSettings& http, const std::filesystem::path& folder) {
    std::string token(trimmed(read_secret(folder / http.token_file)));
    if (token.empty() || token.find('\n') != std::string::npos)
        throw Error("{} must hold a token on one line; `openssl rand -hex 32` makes one", http.token_file);
    return token;
}

} // namespace pixelmill
