#include "config/field.hpp"

#include "core/text.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace pixelmill {
namespace {

/// Errors name the type, and never the value itself, which may be a password.
std::string_view kind_of(const nlohmann::json& value) {
    if (value.is_string())
        return "text";
    if (value.is_number())
        return "a number";
    if (value.is_boolean())
        return "a boolean";
    if (value.is_array())
        return "a list";
    return value.is_object() ? "a table" : "this kind of value";
}

} // namespace

Field::Field(const nlohmann::json& value, const Locations* locations, std::string key)
    : value_(&value), locations_(locations), key_(std::move(key)) {}

std::string Field::text() const {
    expect(value_->is_string(), "text in quotes");
    auto text = value_->get<std::string>();
    if (text.find('\0') != std::string::npos)
        fail("holds a NUL character");
    return text;
}

std::string Field::nonempty_text() const {
    std::string filled(trimmed(text()));
    if (filled.empty())
        fail("is empty");
    return filled;
}

std::string Field::choice(const std::vector<std::string>& choices) const {
    std::string given = text();
    if (std::ranges::find(choices, given) == choices.end())
        fail(fmt::format("'{}' is not one of {}{}", given, fmt::join(choices, ", "),
                         suggestion(given, choices)));
    return given;
}

std::string Field::word() const {
    if (value_->is_string())
        return text();
    expect(value_->is_number() || value_->is_boolean(), "text, a number or a boolean");
    return value_->is_number_float() ? fmt::to_string(value_->get<double>()) : value_->dump();
}

double Field::number(double low, double high) const {
    expect(value_->is_number(), "a number");
    const auto number = value_->get<double>();
    if (!(number >= low && number <= high))
        fail(fmt::format("{} is outside the range from {} to {}", number, low, high));
    return number;
}

bool Field::boolean() const {
    expect(value_->is_boolean(), "true or false");
    return value_->get<bool>();
}

std::vector<Field> Field::items() const {
    expect(value_->is_array(), "a list in [ ]");
    std::vector<Field> fields;
    for (const nlohmann::json& item : *value_)
        fields.emplace_back(item, locations_, item_key(key_, fields.size()));
    return fields;
}

std::map<std::string, Field> Field::entries() const {
    expect(value_->is_object(), "a table");
    std::map<std::string, Field> fields;
    for (const auto& entry : value_->items())
        fields.try_emplace(entry.key(), entry.value(), locations_, child_key(key_, entry.key()));
    return fields;
}

void Field::allow(const std::vector<std::string>& keys) const {
    for (const auto& [key, field] : entries()) {
        if (std::ranges::find(keys, key) != keys.end())
            continue;
        const std::string nearest = suggestion(key, keys);
        field.fail(nearest.empty() ? fmt::format("unknown key; the keys here are {}", fmt::join(keys, ", "))
                                   : "unknown key" + nearest);
    }
}

std::optional<Field> Field::find(const std::string& key) const {
    expect(value_->is_object(), "a table");
    const auto found = value_->find(key);
    if (found == value_->end())
        return std::nullopt;
    return Field(*found, locations_, child_key(key_, key));
}

Field Field::at(const std::string& key) const {
    auto field = find(key);
    if (!field)
        fail(fmt::format("'{}' is missing", key));
    return *field;
}

std::string Field::text_at(const std::string& key, const std::string& otherwise) const {
    return find(key) ? at(key).text() : otherwise;
}

std::string Field::choice_at(const std::string& key, const std::vector<std::string>& choices,
                             const std::string& otherwise) const {
    return find(key) ? at(key).choice(choices) : otherwise;
}

bool Field::boolean_at(const std::string& key, bool otherwise) const {
    return find(key) ? at(key).boolean() : otherwise;
}

std::optional<double> Field::number_at(const std::string& key, double low, double high) const {
    return find(key) ? std::optional(at(key).number(low, high)) : std::nullopt;
}

std::map<std::string, std::string> Field::options_at(const std::string& key) const {
    std::map<std::string, std::string> words;
    if (const auto table = find(key))
        for (const auto& [name, value] : table->entries())
            words[name] = value.word();
    return words;
}

void Field::fail(std::string_view problem) const {
    std::string location = key_.empty() ? "" : key_ + ": ";
    if (locations_ && locations_->contains(key_))
        location = locations_->at(key_) + ": " + location;
    throw UsageError("{}{}", location, problem);
}

void Field::verify(const std::function<void()>& check) const {
    try {
        check();
    } catch (const Error& error) {
        fail(error.what());
    }
}

std::string Field::child_key(const std::string& parent, std::string_view name) {
    return parent.empty() ? std::string(name) : fmt::format("{}.{}", parent, name);
}

std::string Field::item_key(const std::string& parent, std::size_t index) {
    return fmt::format("{}[{}]", parent, index);
}

void Field::expect(bool fits, std::string_view wanted) const {
    if (!fits)
        fail(fmt::format("expected {}, found {}", wanted, kind_of(*value_)));
}

} // namespace pixelmill
