#pragma once

#include "compiler/outline.hpp"

namespace pixelmill::front_end {

/// Parses a filter's code. Code that never says `kernel` is in the short form, and is parsed behind
/// `short_form_prelude`, which must leave LANES to be defined.
Outline make_outline(const std::string& short_form_prelude, const std::string& code);

} // namespace pixelmill::front_end
