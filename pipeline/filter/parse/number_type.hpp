#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace pixelmill {

using Numbers = std::vector<double>;
using Bytes = std::vector<std::uint8_t>;

/// A scalar or vector type of OpenCL C, such as `float` or `uchar4`.
struct NumberType {
    enum class Kind { floating, signed_integer, unsigned_integer };

    Kind kind = Kind::floating;
    int scalar_bytes = 4;
    int length = 1;

    static std::optional<NumberType> named(std::string_view name);

    /// As a device lays it out: a vector of three takes the room of four.
    [[nodiscard]] int bytes() const { return scalar_bytes * (length == 3 ? 4 : length); }
    /// Values of this type, one for each `length` numbers. Throws UsageError for a number that does not fit.
    [[nodiscard]] Bytes encode(std::span<const double> numbers) const;
    /// The numbers in whole values of this type.
    [[nodiscard]] Numbers decode(std::span<const std::uint8_t> encoded) const;
};

} // namespace pixelmill
