// Finds the texel that a texture coordinate means.
//
// Shaders work out coordinates in floats, as in `pos + vec2(1, 0) / size`, where `pos` is
// `(pixel + 0.5) / size`. Taken as they are, those need four gathered texels and a blend. So the arithmetic
// is expanded as a sum, in which the sizes cancel exactly. What is whole in that sum is then added up in
// integers. Here that leaves `pixel + 1` and no fraction, which is a plain load.
#pragma once

#include "compiler/glsl/code.hpp"

namespace pixelmill::glsl {

/// A real number, as the whole number below it and the rest.
struct Position {
    Value whole = 0;               ///< A word.
    std::optional<Value> fraction; ///< Nothing if it is known to be 0.
};

class Positions {
public:
    explicit Positions(Code& code) : code_(code) {}

    /// Splits `value * scale + bias`.
    Position split(Value value, Value scale, double bias);
    /// Splits a value that is the work item's own column or row, plus whole numbers and a constant. Nothing
    /// for other values.
    std::optional<Position> split_near_pixel(Value value);
    /// Whether a real value is certain to be a whole number.
    bool is_whole(Value value);

private:
    static constexpr Value no_factor = -1;

    /// `factor` times powers of sizes.
    struct Term {
        Value factor = no_factor;
        std::map<Value, int> powers;

        auto operator<=>(const Term&) const = default; // NOLINT(modernize-use-nullptr)
    };
    /// The coefficient of each term.
    using Sum = std::map<Term, double>;

    Sum expand(Value value, int depth = 24);
    std::optional<Sum> expand_operation(const Instruction& made, int depth);
    static Sum added(Sum sum, const Sum& other, double sign);
    /// Nothing if a term would have two factors.
    static std::optional<Sum> multiplied(const Sum& left, const Sum& right);

    [[nodiscard]] bool is_whole(const Term& term, double coefficient) const;
    Value as_word(const Term& term, double coefficient);
    Value as_real(const Term& term, double coefficient);

    Code& code_;
    std::map<Value, Sum> sums_;
};

} // namespace pixelmill::glsl
