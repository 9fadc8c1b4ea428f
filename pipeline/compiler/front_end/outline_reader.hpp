#pragma once

#include "compiler/front_end/parsed_source.hpp"

namespace pixelmill::front_end {

/// Where the code's own names had to be changed, so as not to clash with a prelude's, they start with this.
inline constexpr std::string_view own_prefix = "pm_own_";

/// The outline of one parse, without its macros. Names are given without `own_prefix`.
Outline read_outline(const ParsedSource& source);

} // namespace pixelmill::front_end
