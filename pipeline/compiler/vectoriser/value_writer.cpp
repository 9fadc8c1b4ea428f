#include "compiler/vectoriser/value_writer.hpp"

#include "compiler/vectoriser/folding.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <map>

namespace pixelmill::vectoriser {
namespace {

std::string type_name(Format format, bool is_vector, bool is_signed = false) {
    const std::string name = is_float(format)
                                 ? (is_wide(format) ? "double" : "float")
                                 : std::string(is_signed ? "" : "u") + (is_wide(format) ? "long" : "int");
    return is_vector ? name + "16" : name;
}

std::string literal(const Instruction& constant) {
    std::string bits = fmt::format("{}{}", constant.bits, is_wide(constant.format) ? "ul" : "u");
    if (!is_float(constant.format))
        return bits;
    if (!std::isfinite(float_value(constant)))
        return fmt::format("as_{}({})", type_name(constant.format, false), bits);
    return fmt::format("({:a}{})", float_value(constant), is_wide(constant.format) ? "" : "f");
}

/// The word and the number of its byte, if `value` is such a byte as a float.
std::optional<std::pair<Value, int>> byte_of(const Code& code, Value value) {
    const auto& all = code.instructions;
    const auto constant_operand = [&](const Instruction& made, Op op) {
        return made.op == op && all[made.operands[1]].op == Op::constant ? all[made.operands[1]].bits : 0;
    };
    if (all[value].op != Op::convert || all[value].format != Format::f32)
        return std::nullopt;
    const Instruction& byte = all[all[value].operands[0]];
    if (byte.format != Format::i32 || constant_operand(byte, Op::bit_and) != 255)
        return std::nullopt;
    const Instruction& shifted = all[byte.operands[0]];
    const auto shift = static_cast<int>(constant_operand(shifted, Op::shift_right_unsigned));
    return shift > 0 && shift % 8 == 0 ? std::pair(shifted.operands[0], shift / 8)
                                       : std::pair(byte.operands[0], 0);
}

} // namespace

std::string ValueWriter::type(Value value) const {
    return type_name(code_.instructions[value].format, shapes_[value].varying);
}

std::string ValueWriter::name(Value value) const {
    const Instruction& instruction = code_.instructions[value];
    return instruction.op == Op::constant ? literal(instruction) : fmt::format("v{}", value);
}

std::string ValueWriter::vector(Value value) const {
    const Shape shape = shapes_[value];
    if (shape.varying)
        return name(value);
    if (shape.stride != 0)
        return fmt::format("pm_steps({}, {}u)", name(value), static_cast<std::uint32_t>(shape.stride));
    return fmt::format("(({}){})", type_name(code_.instructions[value].format, true), name(value));
}

std::string ValueWriter::blend(const std::string& condition, Format format, const std::string& yes,
                               const std::string& no) {
    return fmt::format("pm_choose{}({}, {}, {})", is_wide(format) ? "_wide" : "", condition, yes, no);
}

std::string ValueWriter::expression(Value value) const {
    const Instruction& instruction = code_.instructions[value];
    const auto& operands = instruction.operands;
    const auto operand = [&](int n) {
        return shapes_[value].varying ? vector(operands[n]) : name(operands[n]);
    };
    switch (instruction.op) {
    case Op::input:
        return instruction.name;
    case Op::column:
        return "at.x";
    case Op::multiply_add:
        return fmt::format("{} * {} + {}", operand(0), operand(1), operand(2));
    case Op::select:
        if (shapes_[operands[0]].uniform())
            return fmt::format("{} ? {} : {}", name(operands[0]), operand(1), operand(2));
        return blend(operand(0), instruction.format, operand(1), operand(2));
    case Op::reinterpret:
        return fmt::format("as_{}({})", type(value), operand(0));
    case Op::convert:
    case Op::convert_unsigned:
        return conversion(value);
    case Op::call:
        return call(value);
    case Op::word:
        return fmt::format("{}{}[{}]", name(operands[0]), shapes_[value].varying ? ".word" : "",
                           instruction.bits);
    default:
        return by_constant(value).value_or(arithmetic(value));
    }
}

std::optional<std::string> ValueWriter::by_constant(Value value) const {
    const Instruction& instruction = code_.instructions[value];
    const Instruction& constant = code_.instructions[instruction.operands[1]];
    if (!shapes_[value].varying || constant.op != Op::constant || constant.format != Format::f32)
        return std::nullopt;
    const double number = float_value(constant);
    if (!std::isfinite(number) || number < 0x1p-32 || number > 0x1p32)
        return std::nullopt;
    if (const auto byte = byte_of(code_, instruction.operands[0]); byte && instruction.op == Op::multiply)
        return fmt::format("pm_byte_times({}, {}, {})", vector(byte->first), byte->second, literal(constant));

    // Both parts are positive, so that an infinity stays one.
    const auto nearest = static_cast<float>(1 / number);
    const float high = nearest > 1 / number ? std::nextafter(nearest, 0.0F) : nearest;
    const auto low = static_cast<float>(1 / number - high);
    if (instruction.op != Op::divide || low == 0)
        return std::nullopt;
    return fmt::format("pm_divided({}, {}, {:a}f, {:a}f)", vector(instruction.operands[0]), literal(constant),
                       high, low);
}

std::string ValueWriter::arithmetic(Value value) const {
    static const std::map<Op, std::string_view> symbols{{Op::add, "+"},
                                                        {Op::subtract, "-"},
                                                        {Op::multiply, "*"},
                                                        {Op::divide, "/"},
                                                        {Op::divide_unsigned, "/"},
                                                        {Op::remainder, "%"},
                                                        {Op::remainder_unsigned, "%"},
                                                        {Op::bit_and, "&"},
                                                        {Op::bit_or, "|"},
                                                        {Op::bit_xor, "^"},
                                                        {Op::shift_left, "<<"},
                                                        {Op::shift_right, ">>"},
                                                        {Op::shift_right_unsigned, ">>"},
                                                        {Op::equal, "=="},
                                                        {Op::less, "<"},
                                                        {Op::less_unsigned, "<"},
                                                        {Op::at_most, "<="}};
    const Instruction& instruction = code_.instructions[value];
    const Op op = instruction.op;
    const Instruction& second = code_.instructions[instruction.operands[1]];
    const bool is_vector = shapes_[value].varying;
    const bool is_integer = !is_float(second.format);
    const bool is_signed =
        is_integer && (op == Op::divide || op == Op::remainder || op == Op::shift_right || op == Op::less);
    const auto operand = [&](int n) {
        const std::string text = is_vector ? vector(instruction.operands[n]) : name(instruction.operands[n]);
        return is_signed ? fmt::format("as_{}({})", type_name(second.format, is_vector, true), text) : text;
    };

    std::string text = fmt::format("{} {} {}", operand(0), symbols.at(op), operand(1));
    if (op >= Op::equal)
        return is_vector ? fmt::format("pm_convert({}, uint16)", text) : fmt::format("-({})", text);
    // A lane that is not active may hold a divisor of zero.
    const bool divides = op >= Op::divide && op <= Op::remainder_unsigned;
    if (divides && is_integer && is_vector && (second.op != Op::constant || signed_value(second) <= 0))
        text =
            fmt::format("pm_{}({}, {})", op >= Op::remainder ? "modulo" : "quotient", operand(0), operand(1));
    return is_signed ? fmt::format("as_{}({})", type(value), text) : text;
}

std::string ValueWriter::conversion(Value value) const {
    const Instruction& instruction = code_.instructions[value];
    const Value operand = instruction.operands[0];
    const bool is_vector = shapes_[value].varying;
    const bool is_signed = instruction.op == Op::convert;
    const std::string from =
        fmt::format("as_{}({})", type_name(code_.instructions[operand].format, is_vector, is_signed),
                    is_vector ? vector(operand) : name(operand));
    const std::string to = type_name(instruction.format, is_vector, is_signed);
    return is_vector ? fmt::format("as_{}(pm_convert({}, {}))", type(value), from, to)
                     : fmt::format("({}){}", to, from);
}

std::string ValueWriter::call(Value value) const {
    const Instruction& instruction = code_.instructions[value];
    const bool is_vector = shapes_[value].varying;
    std::vector<std::string> arguments;
    for (const Value operand : instruction.operands) {
        // What a lane that is not active holds could send all lanes down a function's slow path.
        if (is_long_call(instruction) && shapes_[operand].varying)
            arguments.push_back(
                blend("PM_MASK", instruction.format, name(operand), fmt::format("({})1", type(operand))));
        else
            arguments.push_back(is_vector ? vector(operand) : name(operand));
    }
    return fmt::format("{}({})", instruction.name, fmt::join(arguments, ", "));
}

} // namespace pixelmill::vectoriser
