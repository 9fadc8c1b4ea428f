#include "compiler/vectoriser/code.hpp"

#include "compiler/vectoriser/folding.hpp"

#include <numeric>

namespace pixelmill::vectoriser {

bool is_long_call(const Instruction& instruction) {
    const std::string& name = instruction.name;
    return instruction.op == Op::call && name != "floor" && name != "ceil" && name != "trunc" &&
           name != "rint" && name != "sqrt" && name != "fma" && !name.ends_with("_half");
}

int cost_of(const Instruction& instruction) {
    switch (instruction.op) {
    case Op::removed:
    case Op::constant:
    case Op::input:
    case Op::column:
    case Op::reinterpret:
    case Op::word:
    case Op::end:
        return 0;
    case Op::read_texel:
    case Op::branch:
        return 8;
    case Op::load:
        return instruction.bits > 4 ? 32 : 12;
    case Op::store:
    case Op::write_texel:
        return 12;
    case Op::atomic:
        return 40;
    case Op::array_load:
    case Op::array_store:
        return instruction.elements.count > most_array_choices ? 12 : instruction.elements.count;
    case Op::call:
        return is_long_call(instruction) ? 36 : 1;
    case Op::phi:
        return static_cast<int>(instruction.operands.size());
    default:
        return 1;
    }
}

bool can_speculate(const Code& code, Value value) {
    const Instruction& made = code.instructions[value];
    if (made.op >= Op::divide && made.op <= Op::remainder_unsigned && !is_float(made.format)) {
        const Instruction& divisor = code.instructions[made.operands[1]];
        return divisor.op == Op::constant && signed_value(divisor) > 0;
    }
    // A maths function may be slow for just those arguments that the condition keeps from it.
    return (made.op <= Op::word && !is_long_call(made)) || made.op == Op::array_load ||
           made.op == Op::read_texel;
}

Progression progression_of(const Code& code, Value offset, int depth) {
    const Instruction& made = code.instructions[offset];
    if (made.op == Op::constant)
        return {0, signed_value(made)};
    if (made.op == Op::multiply && code.instructions[made.operands[1]].op == Op::constant)
        return {std::abs(signed_value(code.instructions[made.operands[1]])), 0};
    if (made.op != Op::add || depth == 0)
        return {};
    const Progression left = progression_of(code, made.operands[0], depth - 1);
    const Progression right = progression_of(code, made.operands[1], depth - 1);
    return {std::gcd(left.step, right.step), left.start + right.start};
}

std::vector<bool> find_operands(const Code& code) {
    std::vector<bool> used(code.instructions.size());
    for (const Instruction& instruction : code.instructions)
        for (const Value operand : instruction.operands)
            used[operand] = true;
    return used;
}

void remove_unused(Code& code) {
    std::vector<Instruction>& all = code.instructions;
    std::vector<Value> needed;
    for (Value value = 0; value < std::ssize(all); ++value)
        if (const Op op = all[value].op; writes(op) || op >= Op::block)
            needed.push_back(value);

    std::vector<bool> used(all.size());
    while (!needed.empty()) {
        const Value value = needed.back();
        needed.pop_back();
        if (!used[value])
            needed.insert(needed.end(), all[value].operands.begin(), all[value].operands.end());
        used[value] = true;
    }
    for (Value value = 0; value < std::ssize(all); ++value)
        if (!used[value])
            all[value] = {};
}

} // namespace pixelmill::vectoriser
