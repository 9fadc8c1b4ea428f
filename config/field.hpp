#pragma once

#include "core/error.hpp"

#include <nlohmann/json_fwd.hpp>

#include <functional>
#include <map>
#include <optional>
#include <vector>

namespace pixelmill {

/// A value in a config, an API request or the stored state, which knows where it stands.
/// Every method throws UsageError, naming that place, when the value is not what was asked for.
class Field {
public:
    /// "FILE:LINE" for each key, such as "streams.door.outputs[0].listen".
    using Places = std::map<std::string, std::string>;

    /// The field refers to `value` and `places`.
    explicit Field(const nlohmann::json& value, const Places* places = nullptr, std::string key = {});

    [[nodiscard]] std::string text() const;
    /// Text that is more than spaces, without those around it.
    [[nodiscard]] std::string filled_text() const;
    /// Text that is one of `choices`.
    [[nodiscard]] std::string choice(const std::vector<std::string>& choices) const;
    /// Text, a number or a boolean, as it would be written on a command line.
    [[nodiscard]] std::string word() const;
    [[nodiscard]] double number(double low, double high) const;
    [[nodiscard]] bool boolean() const;
    [[nodiscard]] std::vector<Field> items() const;
    [[nodiscard]] std::map<std::string, Field> entries() const;

    /// Requires a table with no other keys than these.
    void allow(const std::vector<std::string>& keys) const;
    [[nodiscard]] std::optional<Field> find(const std::string& key) const;
    [[nodiscard]] Field at(const std::string& key) const;
    /// The text at `key`, or `otherwise`.
    [[nodiscard]] std::string text_at(const std::string& key, const std::string& otherwise = {}) const;
    [[nodiscard]] std::optional<double> number_at(const std::string& key, double low, double high) const;
    /// The words in the table at `key`, if there is one.
    [[nodiscard]] std::map<std::string, std::string> words_at(const std::string& key) const;

    [[noreturn]] void fail(std::string_view problem) const;
    /// Runs `check`, and adds this field's place to any Error that it throws.
    void verify(const std::function<void()>& check) const;

    static std::string child_key(const std::string& parent, std::string_view name);
    static std::string item_key(const std::string& parent, std::size_t index);

private:
    void expect(bool fits, std::string_view wanted) const;

    const nlohmann::json* value_;
    const Places* places_;
    std::string key_;
};

} // namespace pixelmill
