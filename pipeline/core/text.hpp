#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pixelmill {

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);

/// The pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Removes the first word from `text` and returns it. Empty when no word is left.
std::string_view take_word(std::string_view& text);

/// A finite decimal number that fills all of `text`, whatever the locale.
std::optional<double> parse_number(std::string_view text);

/// The known name that is the fewest edits from `wrong`, unless that is more than `most_edits`. Case is
/// ignored.
std::optional<std::string> nearest_name(std::string_view wrong, const std::vector<std::string>& known,
                                        std::size_t most_edits);

/// "; did you mean 'NAME'?" for the known name nearest to `wrong`, or nothing when none is near.
std::string suggestion(std::string_view wrong, const std::vector<std::string>& known);

/// The enumerator that has the position of `name` among `names`, which must hold it.
template <typename Enum>
Enum named(const std::vector<std::string>& names, std::string_view name) {
    return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

} // namespace pixelmill
