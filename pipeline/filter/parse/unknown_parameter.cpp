#include "filter/parse/unknown_parameter.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

#include <fmt/ranges.h>

#include <set>

namespace pixelmill {

void require_known_parameter(const std::string& key, const std::vector<std::string>& known) {
    const std::set<std::string> names(known.begin(), known.end());
    if (names.contains(key))
        return;
    std::string hint = suggestion(key, known);
    if (hint.empty())
        hint = names.empty() ? "; it takes none" : fmt::format("; it takes {}", fmt::join(names, ", "));
    throw UsageError("there is no parameter '{}'{}", key, hint);
}

} // namespace pixelmill
