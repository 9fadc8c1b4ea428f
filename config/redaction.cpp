#include "config/redaction.hpp"

#include "av/protocol_options.hpp"
#include "av/url.hpp"

namespace pixelmill {
namespace {

std::string redacted_location(const std::string& location) try {
    const std::optional<Url> url = Url::parse(location);
    return url ? url->redacted() : is_mistyped_url(location) ? std::string(redaction_mark) : location;
} catch (const UsageError&) {
    return std::string(redaction_mark);
}

void hide_secret_options(Options& options) {
    for (auto& [key, value] : options)
        if (may_be_secret_option(key))
            value = redaction_mark;
}

bool is_redacted_value(const std::string& value) try {
    const std::optional<Url> url = Url::parse(value);
    return url ? url->is_redacted() : value == redaction_mark;
} catch (const UsageError&) { // The stream says so when it connects.
    return false;
}

void refuse_if_redacted(const std::optional<Field>& field) {
    if (field && is_redacted_value(field->word()))
        field->fail(fmt::format("{} marks a secret that was left out; write the real text in its place",
                                redaction_mark));
}

void refuse_redacted_options(const std::optional<Field>& options) {
    if (options)
        for (const auto& [key, value] : options->entries())
            refuse_if_redacted(value);
}

} // namespace

StreamSettings without_secrets(StreamSettings settings) {
    InputSettings& input = settings.input;
    input.location = redacted_location(input.location);
    if (!input.password.empty())
        input.password = redaction_mark;
    hide_secret_options(input.options);
    for (OutputSettings& output : settings.outputs) {
        if (output.may_hold_url())
            output.target = redacted_location(output.target);
        hide_secret_options(output.options);
    }
    return settings;
}

void refuse_redacted_secrets(const Field& table) {
    refuse_if_redacted(table.find("input"));
    refuse_if_redacted(table.find("password"));
    refuse_redacted_options(table.find("input_options"));
    if (const auto outputs = table.find("outputs"))
        for (const Field& output : outputs->items()) {
            refuse_if_redacted(output.find("push"));
            refuse_if_redacted(output.find("device"));
            refuse_redacted_options(output.find("options"));
        }
}

} // namespace pixelmill
