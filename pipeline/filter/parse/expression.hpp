#pragma once

#include "core/pixel_format.hpp"

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pixelmill {

/// Gives the value of a name. Throws UsageError for one that it does not know.
using Variables = std::function<double(const std::string& name)>;

/// Works out arithmetic: numbers, names, + - * / and parentheses. Throws UsageError.
double evaluate(std::string_view expression, const Variables& variables);

/// The names that an expression uses, or nothing if the text is not an expression.
std::optional<std::vector<std::string>> names_in(std::string_view expression);

/// The sizes that kernels and expressions can name. The defaults serve to check a value before any picture is
/// known.
struct Sizes {
    Size input{1920, 1080};
    Size output{1920, 1080};

    /// The side that a name such as `width`, `in_height`, `srcW` or `numRows` stands for.
    [[nodiscard]] std::optional<int> named(std::string_view name) const;
    /// Works out an expression over those names. Throws UsageError.
    [[nodiscard]] double evaluate(std::string_view expression) const;
};

/// Whether the text is an expression that names sizes, and nothing else.
bool is_size_expression(std::string_view text);

/// Rounds down, but not for an error in the last digits: 0.29 * 100 gives 29.
double round_down(double value);

/// One expression for each dimension.
using Extent = std::vector<std::string>;

/// Reads "X" or "X, Y". Throws UsageError.
Extent read_extent(std::string_view text, std::size_t least_dimensions);

} // namespace pixelmill
