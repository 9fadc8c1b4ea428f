// What can be told from a filter's text alone, even if its files cannot be read.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace pixelmill {

/// The text with `edit` applied to each value that may name a side input. It stays as it was written if no
/// value changes. A word that is no key=value is passed with an empty key, and so is the rest after an open
/// quote.
std::string with_edited_locations(
    const std::string& filter,
    const std::function<std::string(const std::string& key, const std::string& value)>& edit);

/// The NAME of each `stream:NAME` among the values.
std::vector<std::string> streams_named_in(const std::string& filter);

} // namespace pixelmill
