#include "compiler/vectoriser/builder.hpp"

#include "compiler/vectoriser/folding.hpp"

#include <algorithm>

namespace pixelmill::vectoriser {
namespace {

bool is_comparison(Op op) {
    return op >= Op::equal && op <= Op::at_most;
}

bool is_bitwise(Op op) {
    return op >= Op::bit_and && op <= Op::bit_xor;
}

} // namespace

std::optional<std::int64_t> Builder::known(Value value) const {
    if (!is_constant(value) || is_float(format(value)))
        return std::nullopt;
    return signed_value((*this)[value]);
}

Value Builder::constant(Format format, std::uint64_t bits) {
    return pure({.op = Op::constant, .format = format, .bits = is_wide(format) ? bits : bits & 0xffffffff});
}

Value Builder::input(Format format, std::string expression) {
    return pure({.op = Op::input, .format = format, .name = std::move(expression)});
}

bool Builder::is_truth(Value value, int depth) const {
    const Instruction& made = (*this)[value];
    if (made.format != Format::i32)
        return false;
    if (is_bitwise(made.op) && depth > 0)
        return is_truth(made.operands[0], depth - 1) && is_truth(made.operands[1], depth - 1);
    return is_comparison(made.op) || known(value) == 0 || known(value) == -1;
}

std::optional<Value> Builder::simplified(Op op, Value left, std::int64_t right) {
    const bool is_shift = op >= Op::shift_left && op <= Op::shift_right_unsigned;
    if (right == 0 && (op == Op::add || op == Op::bit_or || op == Op::bit_xor || is_shift))
        return left;
    if (right == 0 && (op == Op::multiply || op == Op::bit_and))
        return constant(format(left), 0);
    if ((right == 1 && op == Op::multiply) || (right == -1 && op == Op::bit_and))
        return left;
    if (right == -1 && op == Op::bit_or)
        return constant(format(left), -1);
    if (op == Op::subtract)
        return binary(Op::add, left, constant(format(left), -static_cast<std::uint64_t>(right)));

    const Instruction inner = (*this)[left];
    if (inner.op == op && (op == Op::add || is_bitwise(op)) && is_constant(inner.operands[1]))
        return binary(op, inner.operands[0], binary_with(op, inner.operands[1], right));
    // C turns a comparison into 0 or 1, which the next `if` compares with 0 again.
    if (op == Op::equal && right == 0 && inner.op == Op::bit_and && known(inner.operands[1]) == 1 &&
        is_truth(inner.operands[0]))
        return opposite(inner.operands[0]);
    if (op == Op::less && right == 0 && is_truth(left))
        return left;
    return std::nullopt;
}

Value Builder::binary(Op op, Value left, Value right) {
    const bool commutes = op == Op::add || op == Op::multiply || op == Op::equal || is_bitwise(op);
    if (commutes && is_constant(left))
        std::swap(left, right);
    if (const auto number = known(right); number && !is_constant(left))
        if (const auto simpler = simplified(op, left, *number))
            return *simpler;
    // Kernels make a global id from the ids of their group and within it, which were made from the global id.
    if (op == Op::add && !is_float(format(left)))
        for (const auto& [term, other] : {std::pair(left, right), std::pair(right, left)})
            if ((*this)[term].op == Op::subtract && (*this)[term].operands[1] == other)
                return (*this)[term].operands[0];
    if (op == Op::multiply && !is_float(format(left)) && !is_constant(right) && left > right)
        std::swap(left, right);
    return pure(
        {.op = op, .format = is_comparison(op) ? Format::i32 : format(left), .operands = {left, right}});
}

/// Ids are 64 bits wide, but an index is cut to 32. Doing its arithmetic in 32 bits shows how it steps across
/// lanes.
std::optional<Value> Builder::narrowed(Value wide) {
    const Instruction made = (*this)[wide];
    const auto narrow = [&](int n) { return cast(Op::convert, Format::i32, made.operands[n]); };
    if ((made.op == Op::convert || made.op == Op::convert_unsigned) &&
        format(made.operands[0]) == Format::i32)
        return made.operands[0];
    const bool shifts_a_little = made.op == Op::shift_left && known(made.operands[1]).value_or(32) < 32;
    if (made.op != Op::add && made.op != Op::subtract && made.op != Op::multiply && !shifts_a_little)
        return std::nullopt;
    const Value left = narrow(0);
    const Value right = narrow(1);
    const Value result = binary(made.op, left, right);
    // Without this note, a chain of steps that each use the last one twice would take exponential time.
    remember({.op = Op::convert, .operands = {wide}}, result);
    return result;
}

Value Builder::cast(Op op, Format format, Value operand) {
    const Instruction from = (*this)[operand];
    if (from.format == format)
        return operand;
    if (op == Op::reinterpret && from.op == Op::reinterpret)
        return cast(op, format, from.operands[0]);
    if (from.format != Format::i64 || format != Format::i32)
        return pure({.op = op, .format = format, .operands = {operand}});

    const Instruction cut{.op = Op::convert, .operands = {operand}};
    const auto narrow = reusable_.contains(cut) ? std::nullopt : narrowed(operand);
    return narrow ? *narrow : pure(cut);
}

Value Builder::select(Value condition, Value yes, Value no) {
    if (const auto holds = known(condition))
        return *holds ? yes : no;
    if (yes == no)
        return yes;
    return pure({.op = Op::select, .format = format(yes), .operands = {condition, yes, no}});
}

Value Builder::pure(Instruction instruction) {
    const auto is_known = [&](Value operand) { return is_constant(operand); };
    if (instruction.memory < 0 && !instruction.operands.empty() &&
        std::ranges::all_of(instruction.operands, is_known)) {
        std::vector<const Instruction*> operands;
        operands.reserve(instruction.operands.size());
        for (const Value operand : instruction.operands)
            operands.push_back(&(*this)[operand]);
        if (const auto bits = fold(instruction, operands))
            return constant(instruction.format, *bits);
    }
    if (const auto entry = reusable_.find(instruction); entry != reusable_.end())
        return entry->second;
    remember(instruction, position());
    return append(std::move(instruction));
}

void Builder::remember(Instruction instruction, Value value) {
    if (const auto [entry, is_new] = reusable_.try_emplace(std::move(instruction), value); is_new)
        history_.emplace_back(position(), entry);
}

Value Builder::append(Instruction instruction) {
    code_.instructions.push_back(std::move(instruction));
    return position() - 1;
}

void Builder::forget_since(Value start, bool constants_too) {
    auto kept = std::ranges::partition_point(history_, [&](const auto& made) { return made.first < start; });
    for (auto made = kept; made != history_.end(); ++made) {
        if (!constants_too && made->second->first.op == Op::constant)
            *kept++ = *made;
        else
            reusable_.erase(made->second);
    }
    history_.erase(kept, history_.end());
}

Value Builder::close(Value scope) {
    forget_since(scope, false);
    return append({.op = Op::end, .scope = scope});
}

void Builder::roll_back(Value start) {
    forget_since(start, true);
    code_.instructions.resize(start);
}

int Builder::cost_since(Value start) const {
    int cost = 0;
    for (Value value = start; value < position(); ++value)
        cost += cost_of((*this)[value]);
    return cost;
}

} // namespace pixelmill::vectoriser
