#pragma once

#include <string>
#include <string_view>

namespace pixelmill {

/// Removes the first word from `text` and returns it, with quotes and backslashes read as a shell reads them.
/// Nothing is expanded. Throws UsageError for a quote that is left open.
std::string take_shell_word(std::string_view& text);

/// What `take_shell_word` reads back as `word`.
std::string shell_quoted(std::string_view word);

} // namespace pixelmill
