#include "config/mqtt_table.hpp"

#include "av/url.hpp"
#include "config/config_file.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace pixelmill {
namespace {

void require_broker_url(const std::string& text) {
    const std::optional<Url> url = Url::parse(text);
    if (!url || (url->scheme() != "mqtt" && url->scheme() != "mqtts") || url->host().empty())
        throw UsageError("expected mqtt://HOST or mqtts://HOST, perhaps with :PORT");
    if (!url->secrets().empty() && url->secrets() != "/")
        throw UsageError("takes only a host and a port; give the rest as username, password and prefix");
}

/// The first levels of a topic, without a slash at the end.
std::string topic_prefix(const Field& field) {
    constexpr std::size_t longest = 128;
    std::string prefix(trimmed(field.text()));
    while (prefix.ends_with('/'))
        prefix.pop_back();
    const auto special = [](unsigned char c) { return c < ' ' || c == 127 || c == '+' || c == '#'; };
    if (prefix.size() > longest || prefix.starts_with('$') || std::ranges::any_of(prefix, special))
        field.fail(fmt::format(
            "a prefix has at most {} bytes, no +, # or control character, and no $ at its start", longest));
    return prefix;
}

} // namespace

MqttSettings read_mqtt(const Field& table, const std::filesystem::path& folder) {
    table.allow({"url", "username", "password", "password_file", "ca_file", "prefix", "discovery_prefix",
                 "pictures"});
    MqttSettings mqtt{.url = table.at("url").nonempty_text(),
                      .username = table.text_at("username"),
                      .password = table.text_at("password")};
    table.at("url").verify([&] { require_broker_url(mqtt.url); });
    if (const auto file = table.find("password_file")) {
        if (!mqtt.password.empty())
            file->fail("give either password or password_file");
        mqtt.password_file = folder / file->nonempty_text();
        file->verify([&] { read_secret(mqtt.password_file); });
    }
    if (mqtt.username.empty() && !(mqtt.password.empty() && mqtt.password_file.empty()))
        table.fail("a password needs a username");
    if (const auto file = table.find("ca_file")) {
        if (url_scheme(mqtt.url) != "mqtts")
            file->fail("applies only to an mqtts:// URL");
        mqtt.ca_file = folder / file->nonempty_text();
        file->verify([&] { read_file(mqtt.ca_file, 16 << 20); });
    }

    if (const auto prefix = table.find("prefix"); prefix && (mqtt.prefix = topic_prefix(*prefix)).empty())
        prefix->fail("is empty");
    if (const auto prefix = table.find("discovery_prefix"))
        mqtt.discovery_prefix = topic_prefix(*prefix);
    mqtt.pictures = table.boolean_at("pictures", mqtt.pictures);
    return mqtt;
}

} // namespace pixelmill
