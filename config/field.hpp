#pragma once

#include "core/error.hpp"

#include <nlohmann/json_fwd.hpp>

#include <functional>
#include <map>
#include <optional>
#include <vector>

namespace pixelmill {

/// A value in a config, an API request or the stored state, together with its location there.
/// Every method throws UsageError, naming that location, when the value is not what was asked for.
class Field {
public:
    /// "FILE:LINE" for each key, such as "streams.door.outputs[0].listen".
    using Locations = std::map<std::string, std::string>;

    /// The field refers to `value` and `locations`.
    explicit Field(const nlohmann::json& value, const Locations* locations = nullptr, std::string key = {});

    [[nodiscard]] std::string text() const;
    /// Text without the spaces around it. It must not be empty.
    [[nodiscard]] std::string nonempty_text() const;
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
    // These read a key that may be absent.
    [[nodiscard]] std::string text_at(const std::string& key, const std::string& otherwise = {}) const;
    [[nodiscard]] std::string choice_at(const std::string& key, const std::vector<std::string>& choices,
                                        const std::string& otherwise) const;
    [[nodiscard]] bool boolean_at(const std::string& key, bool otherwise) const;
    [[nodiscard]] std::optional<double> number_at(const std::string& key, double low, double high) const;
    /// A table of options, each as `word` gives it.
    [[nodiscard]] std::map<std::string, std::string> options_at(const std::string& key) const;

    [[noreturn]] void fail(std::string_view problem) const;
    /// Runs `check`, and adds this field's location to any Error that it throws.
    void verify(const std::function<void()>& check) const;

    static std::string child_key(const std::string& parent, std::string_view name);
    static std::string item_key(const std::string& parent, std::size_t index);

private:
    void expect(bool fits, std::string_view wanted) const;

    const nlohmann::json* value_;
    const Locations* locations_;
    std::string key_;
};

} // namespace pixelmill
