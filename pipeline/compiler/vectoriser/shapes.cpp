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
        for (Value value = 0; value < std::ssize(shapes_); ++value)
            shapes_[value].likely_stride =
                shapes_[value].varying ? guess_stride(code_.instructions[value]) : shapes_[value].stride;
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
            const bool reads = instruction.memory >= 0;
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
        if (instruction.op == Op::array_load || instruction.op == Op::atomic)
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

    /// Where lanes choose between a run and one value, as a clamp does, the run is the likely one.
    static std::optional<std::int32_t> likelier(std::optional<std::int32_t> one,
                                                std::optional<std::int32_t> other) {
        if (!one || !other)
            return std::nullopt;
        return *one == 0 ? *other : *other == 0 ? *one : std::max(*one, *other);
    }

    [[nodiscard]] std::optional<std::int32_t> guess_stride(const Instruction& instruction) const {
        const auto& operands = instruction.operands;
        const auto likely = [&](int n) { return shapes_[operands[n]].likely_stride; };
        if (is_float(instruction.format) || operands.empty())
            return std::nullopt;
        if (instruction.op == Op::select)
            return shapes_[operands[0]].from_data ? std::nullopt : likelier(likely(1), likely(2));
        if (instruction.op == Op::phi && code_.instructions[instruction.scope].op == Op::loop)
            return likely(0);
        if (!std::ranges::all_of(operands,
                                 [&](Value used) { return shapes_[used].likely_stride.has_value(); }))
            return std::nullopt;

        const Instruction& last = code_.instructions[operands.back()];
        const auto first = static_cast<std::uint64_t>(likely(0).value_or(0));
        const auto second = static_cast<std::uint64_t>(shapes_[operands.back()].likely_stride.value_or(0));
        // Most vectors lie between two multiples of a width or of a group's size.
        const bool has_long_period =
            second == 0 && (last.op != Op::constant || last.bits % 16 == 0 || last.bits > 64);
        switch (instruction.op) {
        case Op::phi:
            return likelier(likely(0), shapes_[operands.back()].likely_stride);
        case Op::convert:
        case Op::convert_unsigned:
            return likely(0);
        case Op::add:
            return stepping(first + second).stride;
        case Op::subtract:
            return stepping(first - second).stride;
        case Op::multiply:
            if (last.op == Op::constant || (first == 0 && second == 0))
                return stepping(first * last.bits).stride;
            return std::nullopt;
        case Op::shift_left:
            return last.op == Op::constant ? std::optional(stepping(first << last.bits).stride)
                                           : std::nullopt;
        case Op::divide:
        case Op::divide_unsigned:
            return has_long_period ? std::optional(0) : std::nullopt;
        case Op::remainder:
        case Op::remainder_unsigned:
            return has_long_period ? likely(0) : std::nullopt;
        default:
            return std::nullopt;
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
