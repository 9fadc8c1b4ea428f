#pragma once

#include <string>
#include <string_view>

namespace pixelmill {

/// The source with a wish to unroll before each short loop of constant length, such as a window's.
/// PoCL unrolls none unasked, which halves such a kernel's speed; asked for all, it can take minutes.
std::string with_small_loops_unrolled(std::string_view source);

} // namespace pixelmill
