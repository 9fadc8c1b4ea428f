#pragma once

#include "compiler/front_end/parsed_source.hpp"

namespace pixelmill::front_end {

/// Edits that ask the driver to unroll each short loop of constant length. PoCL unrolls none unasked, which
/// halves the speed of a kernel with a window; asked for all, it can take minutes.
std::set<Edit> unroll_small_loops(const ParsedSource& source);

} // namespace pixelmill::front_end
