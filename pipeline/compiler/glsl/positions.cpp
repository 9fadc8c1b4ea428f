#include "compiler/glsl/positions.hpp"

#include <algorithm>
#include <cmath>

namespace pixelmill::glsl {
namespace {

/// A shader's constants are floats, so `0.1 * 10` is not quite whole. GPUs place a sample to 1/256 of a
/// texel.
constexpr double tolerance = 1e-5;

bool is_small_whole_number(double number) {
    return std::abs(number - std::round(number)) < tolerance && std::abs(number) < 1 << 24;
}

} // namespace

Positions::Sum Positions::added(Sum sum, const Sum& other, double sign) {
    for (const auto& [term, coefficient] : other)
        if ((sum[term] += sign * coefficient) == 0)
            sum.erase(term);
    return sum;
}

std::optional<Positions::Sum> Positions::multiplied(const Sum& left, const Sum& right) {
    Sum product;
    for (const auto& [one, first] : left) {
        for (const auto& [other, second] : right) {
            if (one.factor != no_factor && other.factor != no_factor)
                return std::nullopt;
            Term term{std::max(one.factor, other.factor), one.powers};
            for (const auto& [size, power] : other.powers)
                if ((term.powers[size] += power) == 0)
                    term.powers.erase(size);
            product = added(std::move(product), {{term, first * second}}, 1);
        }
    }
    return product;
}

std::optional<Positions::Sum> Positions::expand_operation(const Instruction& made, int depth) {
    const auto operand = [&](int n) { return expand(made.operands[n], depth - 1); };
    switch (made.op) {
    case Op::add:
    case Op::subtract:
        return added(operand(0), operand(1), made.op == Op::add ? 1 : -1);
    case Op::negate:
        return added({}, operand(0), -1);
    case Op::multiply:
        return multiplied(operand(0), operand(1));
    case Op::divide: {
        const Sum divisor = operand(1);
        if (divisor.size() != 1 || divisor.begin()->first.factor != no_factor)
            return std::nullopt;
        Term inverse = divisor.begin()->first;
        for (auto& [size, power] : inverse.powers)
            power = -power;
        return multiplied(operand(0), {{inverse, 1 / divisor.begin()->second}});
    }
    case Op::to_real:
        if (code_[made.operands[0]].op == Op::size)
            return Sum{{{.powers = {{made.operands[0], 1}}}, 1}};
        return std::nullopt;
    default:
        return std::nullopt;
    }
}

Positions::Sum Positions::expand(Value value, int depth) {
    constexpr std::size_t most_terms = 6;
    if (const auto number = code_.known(value); number && std::isfinite(*number))
        return added({}, {{Term(), *number}}, 1);
    if (const auto known = sums_.find(value); known != sums_.end())
        return known->second;
    const auto sum = depth > 0 ? expand_operation(code_[value], depth) : std::nullopt;
    return sums_[value] = sum && sum->size() <= most_terms ? *sum : Sum{{{.factor = value}, 1}};
}

bool Positions::is_whole(const Term& term, double coefficient) const {
    if (!is_small_whole_number(coefficient) || std::abs(coefficient) < tolerance ||
        std::ranges::any_of(term.powers, [](const auto& size) { return size.second < 0; }))
        return false;
    if (term.factor == no_factor)
        return true;
    const Instruction& made = code_[term.factor];
    return made.op == Op::to_real || made.op == Op::floor ||
           (made.op == Op::load && code_.variables[made.memory].whole);
}

bool Positions::is_whole(Value value) {
    return std::ranges::all_of(expand(value), [&](const auto& part) {
        return part.second == std::round(part.second) && is_whole(part.first, part.second);
    });
}

Value Positions::as_word(const Term& term, double coefficient) {
    Value product = code_.word(std::lround(coefficient));
    for (const auto& [size, power] : term.powers)
        for (int n = 0; n < power; ++n)
            product = code_.multiply(size, product);
    if (term.factor == no_factor)
        return product;
    const Instruction made = code_[term.factor];
    if (made.op == Op::to_real)
        return code_.multiply(made.operands[0], product);
    // A variable that is whole in exact arithmetic may be a little less in floats.
    const Value number = made.op == Op::load ? code_.add(term.factor, code_.real(0.5)) : made.operands[0];
    return code_.multiply(code_.formula(Type::word, "(uint)pm_floor({0})", {number}), product);
}

Value Positions::as_real(const Term& term, double coefficient) {
    Value above = code_.real(coefficient);
    Value below = code_.real(1);
    for (const auto& [size, power] : term.powers)
        for (int n = 0; n < std::abs(power); ++n)
            (power > 0 ? above : below) = code_.multiply(code_.to_real(size), power > 0 ? above : below);
    const Value scale = code_.divide(above, below);
    return term.factor == no_factor ? scale : code_.multiply(term.factor, scale);
}

Position Positions::split(Value value, Value scale, double bias) {
    Sum sum = added(multiplied(expand(value), expand(scale)).value(), {{Term(), bias}}, 1);
    // The constant's whole part is added last, so that neighbouring reads share all the rest.
    const double constant = std::clamp(sum[Term()], -1e9, 1e9);
    const double offset = std::floor(constant + tolerance);
    sum.erase(Term());

    Value whole = code_.word(0);
    Value rest = code_.real(constant - offset < tolerance ? 0 : constant - offset);
    for (const auto& [term, coefficient] : sum) {
        if (is_whole(term, coefficient))
            whole = code_.add(whole, as_word(term, coefficient));
        else
            rest = code_.add(rest, as_real(term, coefficient));
    }
    if (!code_.known(rest)) {
        const Value below = code_.floor(rest);
        whole = code_.add(whole, as_word({.factor = below}, 1));
        rest = code_.subtract(rest, below);
    }
    return {code_.add(whole, code_.word(std::lround(offset))),
            code_.known(rest) == 0 ? std::nullopt : std::optional(rest)};
}

std::optional<Position> Positions::split_near_pixel(Value value) {
    const auto is_pixel = [&](const auto& part) {
        const auto& [term, coefficient] = part;
        return term.factor != no_factor && term.powers.empty() && std::abs(coefficient) == 1 &&
               code_[term.factor].op == Op::to_real && code_[code_[term.factor].operands[0]].op == Op::id;
    };
    if (std::ranges::none_of(expand(value), is_pixel))
        return std::nullopt;
    const Position position = split(value, code_.real(1), 0);
    return position.fraction && !code_.known(*position.fraction) ? std::nullopt : std::optional(position);
}

} // namespace pixelmill::glsl
