#pragma once

#include "filter/parse/filter_file.hpp"

#include <nlohmann/json_fwd.hpp>

namespace pixelmill {

/// A filter's description, example and parameters, for `pixelmill filters --json` and the API.
nlohmann::json describe_filter(const std::string& name, const FilterFile& file);

/// The same for every built-in filter, as an array.
nlohmann::json describe_built_in_filters();

} // namespace pixelmill
