#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace pixelmill {

/// Gives the value of a name. Throws UsageError for one that it does not know.
using Variables = std::function<double(const std::string& name)>;

/// Works out the arithmetic of a `//!` line: numbers, names, + - * / and parentheses. Throws UsageError.
double evaluate(std::string_view expression, const Variables& variables);

} // namespace pixelmill
