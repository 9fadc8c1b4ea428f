#pragma once

#include "filter/parse/number_type.hpp"

#include <string>

namespace pixelmill {

/// Memory that a filter declares in a `//! result` or `//! state` line. Its passes take it as the argument of
/// that name.
struct NamedBuffer {
    enum class Kind {
        result, ///< Zero at the start of each frame, and read back after it.
        state,  ///< Zero at the start of the stream, and kept between frames.
    };

    Kind kind = Kind::result;
    std::string name;
    std::string type; ///< As written, such as `uint[256]`.
    NumberType element;
    bool holds_boxes = false; ///< Each element is a float4: x, y, width and height.
    std::string length;       ///< Arithmetic for the elements of an array. Empty for a single one.
    std::string help;

    /// Reads what follows the keyword: NAME TYPE [HELP]. Nothing if the second word looks like no type, as in
    /// a description that starts with "state of". Throws UsageError.
    static std::optional<NamedBuffer> parse(Kind kind, std::string_view text);

    [[nodiscard]] std::string_view keyword() const { return kind == Kind::result ? "result" : "state"; }
    [[nodiscard]] bool is_scalar() const { return length.empty() && element.length == 1; }
    /// How many numbers it may have. A result's are all written out for each frame.
    [[nodiscard]] std::size_t most_numbers() const { return kind == Kind::result ? 1 << 16 : 1 << 28; }
};

} // namespace pixelmill
