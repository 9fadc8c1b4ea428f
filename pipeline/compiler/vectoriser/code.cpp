#include "compiler/vectoriser/code.hpp"

namespace pixelmill::vectoriser {

bool is_long_call(const Instruction& instruction) {
    const std::string& name = instruction.name;
    return instruction.op == Op::call && name != "floor" && name != "ceil" && name != "trunc" &&
           name != "rint" && name != "sqrt" && name != "fma";
}

int cost_of(const Instruction& instruction) {
    switch (instruction.op) {
    case Op::removed:
    case Op::constant:
    case Op::input:
    case Op::column:
    case Op::reinterpret:
    case Op::end:
        return 0;
    case Op::read_texel:
    case Op::branch:
        return 8;
    case Op::load:
    case Op::store:
    case Op::write_texel:
        return 12;
    case Op::call:
        return is_long_call(instruction) ? 60 : 1;
    case Op::phi:
        return static_cast<int>(instruction.operands.size());
    default:
        return 1;
    }
}

void remove_unused(Code& code) {
    std::vector<Instruction>& all = code.instructions;
    std::vector<Value> needed;
    for (Value value = 0; value < std::ssize(all); ++value)
        if (const Op op = all[value].op; op == Op::store || op == Op::write_texel || op >= Op::block)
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
