#include "compiler/vectoriser/shapes.hpp"

#include <algorithm>

namespace pixelmill::vectoriser {
namespace {

constexpr Shape varying_shape{.varying = true};

Shape stepping(std::uint64_t stride) {
    return {.stride = static_cast<std::int32_t>(stride)};
}

/// Starts by taking everything for uniform, and goes over the code until no shape changes. A shape can only
/// become varying, so that ends.
class ShapeFinder {
public:
    explicit ShapeFinder(const Code& code) : code_(code), shapes_(code.instructions.size()) {}

    std::vector<Shape> find() && {
        for (bool changed = true; changed; first_round_ = false) {
            const std::vector<Shape> before = shapes_;
            for (Value value = 0; value < std::ssize(shapes_); ++value)
                visit(value);
            changed = first_round_ || shapes_ != before;
        }
        return std::move(shapes_);
    }

private:
    void visit(Value value) {
        const Instruction& instruction = code_.instructions[value];
        switch (instruction.op) {
        case Op::branch:
            shapes_[value].varying = !shapes_[instruction.operands[0]].uniform();
            [[fallthrough]];
        case Op::block:
        case Op::loop:
            return scopes_.push_back(value);
        case Op::end:
            return scopes_.pop_back();
        case Op::jump:
            // Other lanes may be waiting in any varying scope that the jump leaves, and reach its target
            // later.
            for (auto scope = scopes_.rbegin(); *scope != instruction.scope; ++scope)
                shapes_[instruction.scope].varying |= shapes_[*scope].varying;
            return;
        default:
            Shape shape = shapes_[value].varying ? varying_shape : shape_of(value, instruction);
            const bool reads = instruction.op == Op::load || instruction.op == Op::read_texel;
            shape.from_data =
                shape.varying && (reads || std::ranges::any_of(instruction.operands, [&](Value operand) {
                                      return shapes_[operand].from_data;
                                  }));
            shapes_[value] = shape;
        }
    }

    static Shape merged(Shape one, Shape other) {
        return one.varying || other.varying || one.stride != other.stride ? varying_shape : one;
    }

    [[nodiscard]] Shape shape_of_phi(Value value, const Instruction& phi) const {
        Shape shape = shapes_[phi.scope].varying ? varying_shape : shapes_[phi.operands[0]];
        for (const Value operand : phi.operands)
            if (operand < value || !first_round_)
                shape = merged(shape, shapes_[operand]);
        return shape;
    }

    [[nodiscard]] Shape shape_of(Value value, const Instruction& instruction) const {
        const auto operand = [&](int n) { return shapes_[instruction.operands[n]]; };
        if (instruction.op == Op::column)
            return stepping(1);
        if (instruction.op == Op::phi)
            return shape_of_phi(value, instruction);
        if (instruction.op == Op::load && code_.memories[instruction.memory].kind == Memory::Kind::array)
            return varying_shape;
        if (std::ranges::all_of(instruction.operands, [&](Value used) { return shapes_[used].uniform(); }))
            return {};
        if (std::ranges::any_of(instruction.operands, [&](Value used) { return shapes_[used].varying; }))
            return varying_shape;

        const Instruction& last = code_.instructions[instruction.operands.back()];
        const auto stride = [&](int n) { return static_cast<std::uint64_t>(operand(n).stride); };
        switch (instruction.op) {
        case Op::add:
            return stepping(stride(0) + stride(1));
        case Op::subtract:
            return stepping(stride(0) - stride(1));
        case Op::multiply:
            return last.op == Op::constant ? stepping(stride(0) * last.bits) : varying_shape;
        case Op::shift_left:
            return last.op == Op::constant ? stepping(stride(0) << last.bits) : varying_shape;
        case Op::select:
            return operand(0).uniform() ? merged(operand(1), operand(2)) : varying_shape;
        default:
            return varying_shape;
        }
    }

    const Code& code_;
    std::vector<Shape> shapes_;
    std::vector<Value> scopes_;
    bool first_round_ = true;
};

} // namespace

std::vector<Shape> find_shapes(const Code& code) {
    return ShapeFinder(code).find();
}

} // namespace pixelmill::vectoriser
