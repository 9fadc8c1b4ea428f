#include "config/redaction.hpp"

#include "av/protocol_options.hpp"
#include "av/url.hpp"
#include "config/filter_texts.hpp"
#include "filter/filter.hpp"
#include "filter/parse/filter_file.hpp"

#include <fmt/ranges.h>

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
    if (field)
        field->verify([value = field->word()] { refuse_redacted_value(value); });
}

/// Only a value with :/ is taken for a URL, since numbers and times may hold colons and at signs.
std::string redacted_filter_value(const std::string& value) {
    return value.find(":/") == std::string::npos ? value : redacted_location(value);
}

void refuse_redacted_filter(const std::string& filter) {
    with_edited_locations(filter, [](const std::string&, const std::string& value) {
        refuse_redacted_value(value);
        return value;
    });
}

void refuse_redacted_options(const std::optional<Field>& options) {
    if (options)
        for (const auto& [key, value] : options->entries())
            refuse_if_redacted(value);
}

} // namespace

std::string without_secrets(const std::string& filter) {
    if (filter.find(":/") == std::string::npos)
        return filter;
    // A word without a key may be the rest of a URL that holds a space.
    return with_edited_locations(filter, [](const std::string& key, const std::string& value) {
        return key.empty() && !is_filter_file_name(value) && !value.starts_with("-D")
                   ? std::string(redaction_mark)
                   : redacted_filter_value(value);
    });
}

Filter::Values values_without_secrets(const Filter& filter) {
    Filter::Values values = filter.given();
    for (auto& [key, value] : values) {
        const Parameter* parameter = filter.file().parameter(key);
        if (parameter && !parameter->takes_pictures)
            continue;
        std::vector<std::string> parts;
        for (const std::string_view part :
             parameter ? parameter->pictures(value) : std::vector<std::string_view>{value})
            parts.push_back(redacted_filter_value(std::string(part)));
        if (!parts.empty())
            value = fmt::to_string(fmt::join(parts, "\n"));
    }
    return values;
}

std::string with_secrets_restored(const std::string& filter, const std::vector<std::string>& current) {
    std::set<std::string> originals;
    for (const std::string& text : current)
        if (without_secrets(text) == filter)
            originals.insert(text);
    if (originals.size() == 1)
        return *originals.begin();
    refuse_redacted_filter(filter);
    return filter;
}

void refuse_redacted_value(const std::string& value) {
    if (is_redacted_value(value))
        throw UsageError("{} marks a secret that was left out; write the real text in its place",
                         redaction_mark);
}

StreamSettings without_secrets(StreamSettings settings) {
    for (std::string& filter : settings.filters)
        filter = without_secrets(filter);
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
    if (const auto filters = table.find("filters"))
        for (const Field& filter : filters->items())
            filter.verify([text = filter.text()] { refuse_redacted_filter(text); });
    if (const auto outputs = table.find("outputs"))
        for (const Field& output : outputs->items()) {
            refuse_if_redacted(output.find("push"));
            refuse_if_redacted(output.find("device"));
            refuse_if_redacted(output.find("webhook"));
            refuse_redacted_options(output.find("options"));
        }
}

} // namespace pixelmill
