#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pixelmill {

/// An expression of a shader's WIDTH, HEIGHT or WHEN line, in reverse Polish notation.
class Rpn {
public:
    /// Gives the value of a word such as `LUMA.w` or `strength`, or nothing if there is none such now.
    using Lookup = std::function<std::optional<double>(const std::string& word)>;

    /// Throws UsageError.
    explicit Rpn(std::string_view text);

    /// Nothing if a word has no value. Throws UsageError for a division by zero.
    [[nodiscard]] std::optional<double> evaluate(const Lookup& lookup) const;
    /// The words that are neither numbers nor operators.
    [[nodiscard]] std::vector<std::string> names() const;

private:
    std::vector<std::string> words_;
};

/// What a word such as `LUMA.w` stands for.
struct TextureSide {
    std::string texture;
    int axis = 0;

    static std::optional<TextureSide> named(std::string_view word);
};

} // namespace pixelmill
