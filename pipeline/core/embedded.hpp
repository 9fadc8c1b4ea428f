#pragma once

#include <map>
#include <string_view>

namespace pixelmill {

/// Files compiled into the program by cmake/Embed.cmake: their contents, by relative path.
using EmbeddedFiles = std::map<std::string_view, std::string_view>;

} // namespace pixelmill
