#pragma once

#include "filter/file/source_text.hpp"

namespace pixelmill {

/// What a fused pass puts before each name of its `number`th filter, so that two filters' names never clash.
std::string name_prefix(std::size_t number);

/// The errors of a driver's build log as "FILE:LINE:COLUMN: error: TEXT", each with its line from `sources`.
std::string explain_build_log(const std::string& log, const std::vector<const SourceText*>& sources);

} // namespace pixelmill
