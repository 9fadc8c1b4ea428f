// Most filters are a .cl file alone. One that needs a table, glyphs or a size from the host names a
// function of this folder in a `//! host NAME` line.
#pragma once

#include "compute/texel.hpp"
#include "core/frame.hpp"
#include "filter/file/number_type.hpp"
#include "filter/filter.hpp"

#include <variant>

namespace pixelmill {

/// Where a filter is about to run.
struct Setting {
    VideoFormat input;
    std::string stream_name;
    bool live = false;
};

/// What a filter does in one setting. Its `//!` lines fill it in, and then its host function changes it.
struct Preparation {
    struct Pass {
        std::string function; ///< Empty for the only kernel of a file.
        Size size;            ///< Of the picture that it makes.
        std::optional<Texel> texel;
    };

    /// Numbers take the type of the argument, and bytes go as they are.
    /// A function is called for each frame, by one thread.
    using Value = std::variant<Numbers, Bytes, std::function<Numbers(const Stamp&)>>;

    std::vector<Pass> passes;            ///< None, where the filter would change no pixel.
    std::map<std::string, Value> values; ///< By the argument's name. They come before parameters.
    VideoFormat result;                  ///< Its size follows the last pass.
};

/// Throws UsageError.
Preparation prepare(const Filter& filter, const Setting& setting);

/// The value of an expression from a `//!` line, over the filter's parameters and the given `width` and
/// `height`.
double evaluate_for(const Filter& filter, Size size, const std::string& expression);

namespace host {

void gaussian(const Filter& filter, const Setting& setting, Preparation& preparation);
void lut(const Filter& filter, const Setting& setting, Preparation& preparation);

} // namespace host
} // namespace pixelmill
