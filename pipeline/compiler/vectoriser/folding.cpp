#include "compiler/vectoriser/folding.hpp"

#include <bit>
#include <cmath>
#include <map>

namespace pixelmill::vectoriser {
namespace {

using Folded = std::optional<std::uint64_t>;

std::uint64_t truth_bits(bool holds) {
    return holds ? ~std::uint64_t{0} : 0;
}

Folded fold_integers(Op op, const Instruction& left, const Instruction& right) {
    const std::uint64_t a = left.bits;
    const std::uint64_t b = right.bits;
    const std::int64_t signed_a = signed_value(left);
    const std::int64_t signed_b = signed_value(right);
    switch (op) {
    case Op::add:
        return a + b;
    case Op::subtract:
        return a - b;
    case Op::multiply:
        return a * b;
    case Op::divide:
        return b == 0 ? 0 : signed_b == -1 ? -a : signed_a / signed_b;
    case Op::divide_unsigned:
        return b == 0 ? 0 : a / b;
    case Op::remainder:
        return b == 0 || signed_b == -1 ? 0 : signed_a % signed_b;
    case Op::remainder_unsigned:
        return b == 0 ? 0 : a % b;
    case Op::bit_and:
        return a & b;
    case Op::bit_or:
        return a | b;
    case Op::bit_xor:
        return a ^ b;
    case Op::shift_left:
        return a << b;
    case Op::shift_right:
        return signed_a >> b;
    case Op::shift_right_unsigned:
        return a >> b;
    case Op::equal:
        return truth_bits(a == b);
    case Op::less:
        return truth_bits(signed_a < signed_b);
    case Op::less_unsigned:
        return truth_bits(a < b);
    default:
        return std::nullopt;
    }
}

/// A double has enough bits that rounding twice gives the same float as rounding once.
Folded fold_floats(Op op, Format format, double a, double b) {
    switch (op) {
    case Op::add:
        return float_bits(a + b, format);
    case Op::subtract:
        return float_bits(a - b, format);
    case Op::multiply:
        return float_bits(a * b, format);
    case Op::divide:
        return float_bits(a / b, format);
    case Op::equal:
        return truth_bits(a == b);
    case Op::less:
        return truth_bits(a < b);
    case Op::at_most:
        return truth_bits(a <= b);
    default:
        return std::nullopt;
    }
}

template <typename Number>
std::uint64_t rounded_once(Number number, Format format) {
    return float_bits(format == Format::f32 ? static_cast<float>(number) : static_cast<double>(number),
                      format);
}

Folded fold_conversion(const Instruction& conversion, const Instruction& from) {
    const bool is_unsigned = conversion.op == Op::convert_unsigned;
    const Format to = conversion.format;
    if (!is_float(from.format) && !is_float(to))
        return is_unsigned ? from.bits : signed_value(from);
    if (!is_float(from.format))
        return is_unsigned ? rounded_once(from.bits, to) : rounded_once(signed_value(from), to);
    if (is_float(to))
        return float_bits(float_value(from), to);

    // Out of range the result is undefined, and any number will do.
    const double whole = std::trunc(float_value(from));
    if (whole >= 0 && whole < 0x1p64)
        return static_cast<std::uint64_t>(whole);
    return whole < 0 && whole >= -0x1p63 ? static_cast<std::int64_t>(whole) : 0;
}

/// Only the functions that are usual in the weights of an unrolled loop.
Folded fold_call(const Instruction& call, const std::vector<const Instruction*>& operands) {
    static const std::map<std::string, double (*)(double)> functions{
        {"floor", std::floor}, {"ceil", std::ceil}, {"trunc", std::trunc}, {"rint", std::rint},
        {"sqrt", std::sqrt},   {"exp", std::exp},   {"exp2", std::exp2},   {"log", std::log},
        {"sin", std::sin},     {"cos", std::cos}};
    if (call.name == "pow")
        return float_bits(std::pow(float_value(*operands[0]), float_value(*operands[1])), call.format);
    const auto function = functions.find(call.name);
    if (function == functions.end())
        return std::nullopt;
    return float_bits(function->second(float_value(*operands[0])), call.format);
}

} // namespace

std::int64_t signed_value(const Instruction& constant) {
    return is_wide(constant.format) ? static_cast<std::int64_t>(constant.bits)
                                    : static_cast<std::int32_t>(constant.bits);
}

double float_value(const Instruction& constant) {
    return is_wide(constant.format) ? std::bit_cast<double>(constant.bits)
                                    : std::bit_cast<float>(static_cast<std::uint32_t>(constant.bits));
}

std::uint64_t float_bits(double value, Format format) {
    return is_wide(format) ? std::bit_cast<std::uint64_t>(value)
                           : std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

Folded fold(const Instruction& instruction, const std::vector<const Instruction*>& operands) {
    const auto number = [&](int n) { return float_value(*operands[n]); };
    const auto single = [&](int n) { return static_cast<float>(number(n)); };
    switch (instruction.op) {
    case Op::reinterpret:
        return operands[0]->bits;
    case Op::convert:
    case Op::convert_unsigned:
        return fold_conversion(instruction, *operands[0]);
    case Op::call:
        return fold_call(instruction, operands);
    case Op::multiply_add:
        return float_bits(is_wide(instruction.format) ? std::fma(number(0), number(1), number(2))
                                                      : std::fma(single(0), single(1), single(2)),
                          instruction.format);
    default:
        if (operands.size() != 2)
            return std::nullopt;
        return is_float(operands[0]->format)
                   ? fold_floats(instruction.op, instruction.format, number(0), number(1))
                   : fold_integers(instruction.op, *operands[0], *operands[1]);
    }
}

} // namespace pixelmill::vectoriser
