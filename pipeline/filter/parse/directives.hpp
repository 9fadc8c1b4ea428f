#pragma once

#include <string_view>
#include <vector>

namespace pixelmill {

/// The start of a preprocessor line, as views into the code.
struct Directive {
    std::string_view text;     ///< From the # through the argument.
    std::string_view keyword;  ///< Such as `include`.
    std::string_view argument; ///< The name after the keyword, or the "text" there with its quotes.
};

/// The preprocessor lines outside comments, in every branch of an #if. This is all that is read of C without
/// the front end: its answers are cached by the code, so the included files must be known before it runs.
std::vector<Directive> directives_of(std::string_view code);

} // namespace pixelmill
