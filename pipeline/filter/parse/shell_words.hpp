#pragma once

#include <string>
#include <string_view>

namespace pixelmill {

/// Removes the first word from `text` and returns it, with quotes and backslashes read as a shell reads them.
/// Nothing is expanded. Throws UsageError for a quote that is left open.
std::string take_shell_word(std::string_view& text);

/// Quotes `word` where needed, so that `take_shell_word` reads it back unchanged.
std::string shell_quoted(std::string_view word);

} // namespace pixelmill
