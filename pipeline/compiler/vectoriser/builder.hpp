#pragma once

#include "compiler/vectoriser/code.hpp"

#include <map>
#include <optional>

namespace pixelmill::vectoriser {

/// Appends instructions to a Code. It folds constants, simplifies, and reuses a value that it has already
/// made.
class Builder {
public:
    [[nodiscard]] Code& code() { return code_; }
    [[nodiscard]] const Instruction& operator[](Value value) const { return code_.instructions[value]; }
    /// The position of the next instruction.
    [[nodiscard]] Value position() const { return static_cast<Value>(code_.instructions.size()); }
    [[nodiscard]] Format format(Value value) const { return (*this)[value].format; }
    /// The value of an integer constant.
    [[nodiscard]] std::optional<std::int64_t> known(Value value) const;
    [[nodiscard]] bool is_constant(Value value) const { return (*this)[value].op == Op::constant; }

    Value constant(Format format, std::uint64_t bits);
    Value integer(std::int64_t number) { return constant(Format::i32, number); }
    Value input(Format format, std::string expression);
    Value binary(Op op, Value left, Value right);
    Value binary_with(Op op, Value left, std::int64_t right) {
        return binary(op, left, constant(format(left), right));
    }
    Value cast(Op op, Format format, Value operand);
    Value select(Value condition, Value yes, Value no);
    Value opposite(Value truth) { return binary_with(Op::bit_xor, truth, -1); }
    /// For an instruction whose result depends on its operands alone.
    Value pure(Instruction instruction);
    /// For any other.
    Value append(Instruction instruction);

    /// Appends the end of a block, loop or branch.
    Value close(Value scope);
    /// Removes the instructions from `start` on.
    void roll_back(Value start);
    void remove(Value value) { code_.instructions[value] = {}; }
    [[nodiscard]] int cost_since(Value start) const;

private:
    [[nodiscard]] bool is_truth(Value value, int depth = 4) const;
    std::optional<Value> simplified(Op op, Value left, std::int64_t right);
    std::optional<Value> narrowed(Value wide);
    void remember(Instruction instruction, Value value);
    void forget_since(Value start, bool constants_too);

    Code code_;
    std::map<Instruction, Value> reusable_;
    /// The entries of `reusable_` in the order of their making, each with the position at that time.
    std::vector<std::pair<Value, std::map<Instruction, Value>::iterator>> history_;
};

} // namespace pixelmill::vectoriser
