#include "compiler/glsl/code.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace pixelmill::glsl {
namespace {

template <typename Number>
Number work_out(Op op, Number left, Number right) {
    return op == Op::add        ? left + right
           : op == Op::subtract ? left - right
           : op == Op::multiply ? left * right
                                : left / right;
}

} // namespace

int Code::add_variable(Variable variable) {
    variables.push_back(std::move(variable));
    return static_cast<int>(variables.size()) - 1;
}

Value Code::constant(Type type, std::uint32_t bits) {
    const auto number = std::bit_cast<float>(bits);
    std::string text = type == Type::word       ? fmt::format("{}u", bits)
                       : !std::isfinite(number) ? fmt::format("as_float({}u)", bits)
                                                : fmt::format("({:a}f)", number);
    return append({.op = Op::constant, .type = type, .pattern = std::move(text), .bits = bits});
}

Value Code::real(double number) {
    return constant(Type::real, std::bit_cast<std::uint32_t>(static_cast<float>(number)));
}

std::optional<double> Code::known(Value value) const {
    const Instruction& made = (*this)[value];
    if (made.op != Op::constant)
        return std::nullopt;
    if (made.type == Type::real)
        return std::bit_cast<float>(made.bits);
    return static_cast<std::int32_t>(made.bits);
}

std::uint64_t Code::highest(Value value, int depth) const {
    const Instruction& made = (*this)[value];
    if (made.op == Op::constant || (made.op == Op::id && made.bits > 0))
        return made.bits;
    if ((made.op != Op::add && made.op != Op::multiply) || depth == 0)
        return UINT32_MAX;
    return std::min<std::uint64_t>(
        work_out(made.op, highest(made.operands[0], depth - 1), highest(made.operands[1], depth - 1)),
        UINT32_MAX);
}

Value Code::arithmetic(Op op, char sign, Value left, Value right) {
    const Type type = (*this)[left].type;
    const auto first = known(left);
    const auto second = known(right);
    if (first && second)
        return type == Type::real ? real(work_out(op, *first, *second))
                                  : word(work_out(op, (*this)[left].bits, (*this)[right].bits));
    const double neutral = op == Op::add || op == Op::subtract ? 0 : 1;
    if (second == neutral)
        return left;
    if (first == neutral && (op == Op::add || op == Op::multiply))
        return right;
    return append({op, type, std::string("({0} ") + sign + " {1})", {left, right}});
}

Value Code::add(Value left, Value right) {
    return arithmetic(Op::add, '+', left, right);
}

Value Code::subtract(Value left, Value right) {
    return arithmetic(Op::subtract, '-', left, right);
}

Value Code::multiply(Value left, Value right) {
    return arithmetic(Op::multiply, '*', left, right);
}

Value Code::divide(Value left, Value right) {
    return arithmetic(Op::divide, '/', left, right);
}

Value Code::negate(Value value) {
    if ((*this)[value].type == Type::word)
        return subtract(word(0), value);
    const auto number = known(value);
    return number ? real(-*number) : append({Op::negate, Type::real, "(-{0})", {value}});
}

Value Code::reinterpret(Type type, Value value) {
    if ((*this)[value].type == type)
        return value;
    if (known(value))
        return constant(type, (*this)[value].bits);
    return formula(type, type == Type::real ? "as_float({0})" : "as_uint({0})", {value});
}

Value Code::select(Value condition, Value yes, Value no) {
    if (const auto holds = known(condition))
        return *holds != 0 ? yes : no;
    return formula((*this)[yes].type, "({0} ? {1} : {2})", {condition, yes, no});
}

Value Code::floor(Value value) {
    const auto number = known(value);
    return number ? real(std::floor(*number)) : append({Op::floor, Type::real, "floor({0})", {value}});
}

Value Code::to_real(Value value, bool is_signed) {
    if (const auto number = known(value))
        return real(is_signed ? *number : (*this)[value].bits);
    return append({Op::to_real, Type::real, is_signed ? "(float)(int){0}" : "(float){0}", {value}});
}

Value Code::formula(Type type, std::string pattern, Values operands) {
    return append({Op::formula, type, std::move(pattern), std::move(operands)});
}

Value Code::append(Instruction instruction) {
    instruction.scope = 0;
    if (instruction.op <= Op::formula) {
        const auto [entry, is_new] = reusable_.try_emplace(instruction, size());
        if (!is_new && !has_ended((*this)[entry->second].scope, size()))
            return entry->second;
        entry->second = size();
    }
    instruction.scope = instruction.op <= Op::id ? 0 : scope();
    instructions_.push_back(std::move(instruction));
    return size() - 1;
}

void Code::statement(std::string pattern, Values operands) {
    append({.op = Op::statement, .pattern = std::move(pattern), .operands = std::move(operands)});
}

void Code::open(const std::string& pattern, Values operands) {
    statement(pattern + " {{", std::move(operands));
    scopes_.push_back(static_cast<int>(ends_.size()));
    ends_.push_back(INT32_MAX);
}

void Code::close() {
    ends_[scope()] = size();
    scopes_.pop_back();
    statement("}}");
}

} // namespace pixelmill::glsl
