// A preset is a file with one filter on each line. In a chain, `@look.chain` stands for those filters.
#pragma once

#include "filter/filter.hpp"

namespace pixelmill {

bool is_preset(std::string_view text);

/// The filters that these texts stand for. Each is a preset, or as for Filter::parse. Throws UsageError,
/// which names the preset and the line.
Chain parse_chain(const std::vector<std::string>& texts, const std::filesystem::path& folder = {});

/// The file of a preset, and those of the presets and filters on its lines, as far as it can be read.
std::vector<std::filesystem::path> files_of_preset(std::string_view text,
                                                   const std::filesystem::path& folder);

/// A preset's text with its path made absolute. Throws UsageError.
std::string absolute_preset(std::string_view text, const std::filesystem::path& folder);

} // namespace pixelmill
