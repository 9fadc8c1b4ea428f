#include "config/secret_gaps.hpp"

#include "av/protocol_options.hpp"
#include "av/url.hpp"

namespace pixelmill {
namespace {

std::string location_with_gaps(const std::string& location) try {
    const std::optional<Url> url = Url::parse(location);
    return url ? url->with_gaps() : is_mistyped_url(location) ? std::string(secret_gap) : location;
} catch (const UsageError&) {
    return std::string(secret_gap);
}

void hide_secret_options(Options& options) {
    for (auto& [key, value] : options)
        if (may_be_secret_option(key))
            value = secret_gap;
}

bool holds_gap(const std::string& value) try {
    const std::optional<Url> url = Url::parse(value);
    return url ? url->has_gap() : value == secret_gap;
} catch (const UsageError&) { // The stream says so when it connects.
    return false;
}

void refuse_gap(const std::optional<Field>& field) {
    if (field && holds_gap(field->word()))
        field->fail(
            fmt::format("{} marks a secret that was left out; write the real text in its place", secret_gap));
}

void refuse_gaps_in_options(const std::optional<Field>& options) {
    if (options)
        for (const auto& [key, value] : options->entries())
            refuse_gap(value);
}

} // namespace

StreamSettings without_secrets(StreamSettings settings) {
    InputSettings& input = settings.input;
    input.location = location_with_gaps(input.location);
    if (!input.password.empty())
        input.password = secret_gap;
    hide_secret_options(input.options);
    for (OutputSettings& output : settings.outputs) {
        if (output.may_hold_url())
            output.target = location_with_gaps(output.target);
        hide_secret_options(output.options);
    }
    return settings;
}

void refuse_secret_gaps(const Field& table) {
    refuse_gap(table.find("input"));
    refuse_gap(table.find("password"));
    refuse_gaps_in_options(table.find("input_options"));
    if (const auto outputs = table.find("outputs"))
        for (const Field& output : outputs->items()) {
            refuse_gap(output.find("push"));
            refuse_gap(output.find("device"));
            refuse_gaps_in_options(output.find("options"));
        }
}

} // namespace pixelmill
