// Constants, the operators of GLSL, and taking composites apart.
#include "compiler/glsl/translator.hpp"
#include "core/half.hpp"

#include <algorithm>
#include <cmath>

namespace pixelmill::glsl {
namespace {

/// The operations that work on each number alone, and that nothing needs to see through.
const std::map<spv::Op, std::string>& operator_patterns() {
    static const std::map<spv::Op, std::string> patterns{
        {spv::OpUDiv, "pm_divide({0}, {1})"},
        {spv::OpUMod, "pm_remainder({0}, {1})"},
        {spv::OpSDiv, "pm_divide_signed({0}, {1})"},
        {spv::OpSMod, "pm_modulo_signed({0}, {1})"},
        {spv::OpShiftLeftLogical, "({0} << {1})"},
        {spv::OpShiftRightLogical, "({0} >> {1})"},
        {spv::OpShiftRightArithmetic, "(uint)((int){0} >> {1})"},
        {spv::OpBitwiseAnd, "({0} & {1})"},
        {spv::OpBitwiseOr, "({0} | {1})"},
        {spv::OpBitwiseXor, "({0} ^ {1})"},
        {spv::OpNot, "(~{0})"},
        {spv::OpBitCount, "popcount({0})"},
        {spv::OpBitReverse, "pm_reverse_bits({0})"},
        {spv::OpBitFieldInsert, "pm_insert_bits({0}, {1}, {2}, {3})"},
        {spv::OpBitFieldUExtract, "pm_extract_bits({0}, {1}, {2})"},
        {spv::OpBitFieldSExtract, "pm_extract_signed_bits({0}, {1}, {2})"},
        {spv::OpLogicalAnd, "({0} & {1})"},
        {spv::OpLogicalOr, "({0} | {1})"},
        {spv::OpLogicalNot, "(uint)!{0}"},
        {spv::OpLogicalEqual, "(uint)({0} == {1})"},
        {spv::OpLogicalNotEqual, "(uint)({0} != {1})"},
        {spv::OpIEqual, "(uint)({0} == {1})"},
        {spv::OpINotEqual, "(uint)({0} != {1})"},
        {spv::OpULessThan, "(uint)({0} < {1})"},
        {spv::OpULessThanEqual, "(uint)({0} <= {1})"},
        {spv::OpUGreaterThan, "(uint)({0} > {1})"},
        {spv::OpUGreaterThanEqual, "(uint)({0} >= {1})"},
        {spv::OpSLessThan, "(uint)((int){0} < (int){1})"},
        {spv::OpSLessThanEqual, "(uint)((int){0} <= (int){1})"},
        {spv::OpSGreaterThan, "(uint)((int){0} > (int){1})"},
        {spv::OpSGreaterThanEqual, "(uint)((int){0} >= (int){1})"},
        {spv::OpFOrdEqual, "(uint)({0} == {1})"},
        {spv::OpFUnordNotEqual, "(uint)({0} != {1})"},
        {spv::OpFOrdLessThan, "(uint)({0} < {1})"},
        {spv::OpFOrdLessThanEqual, "(uint)({0} <= {1})"},
        {spv::OpFOrdGreaterThan, "(uint)({0} > {1})"},
        {spv::OpFOrdGreaterThanEqual, "(uint)({0} >= {1})"},
        {spv::OpIsNan, "(uint)isnan({0})"},
        {spv::OpIsInf, "(uint)isinf({0})"}};
    return patterns;
}

/// `count` numbers that lie `step` apart.
Values slice(const Values& numbers, int first, int count, int step = 1) {
    Values part;
    for (int n = 0; n < count; ++n)
        part.push_back(numbers.at(first + n * step));
    return part;
}

} // namespace

std::optional<Values> Translator::constant(const Operation& operation) {
    Values numbers;
    switch (operation.op) {
    case spv::OpConstant:
        if (const Type type = module_.numbers(operation.type)[0]; module_[operation.type].operands[0] == 32)
            return Values{code_.constant(type, operation.operands[0])};
        return Values{code_.real(from_half(operation.operands[0]))};
    case spv::OpConstantTrue:
        return Values{code_.word(1)};
    case spv::OpConstantFalse:
    case spv::OpConstantNull:
    case spv::OpUndef: // Many shaders count on a variable starting at 0.
        for (const Type type : module_.numbers(operation.type))
            numbers.push_back(code_.constant(type, 0));
        return numbers;
    case spv::OpConstantComposite:
    case spv::OpCompositeConstruct:
        for (const Id part : operation.operands)
            std::ranges::copy(get(part), std::back_inserter(numbers));
        return numbers;
    default:
        return std::nullopt;
    }
}

Value Translator::choose(const Values& among, Value index) {
    if (code_.known(index))
        return among[std::min<std::size_t>(code_[index].bits, among.size() - 1)];
    Value chosen = among.back();
    for (int n = 0; n + 1 < std::ssize(among); ++n)
        chosen = code_.select(code_.formula(Type::word, "(uint)({0} == {1})", {index, code_.word(n)}),
                              among[n], chosen);
    return chosen;
}

std::optional<Values> Translator::composite(const Operation& operation) {
    const auto operands = operation.operands;
    switch (operation.op) {
    case spv::OpCopyObject:
    case spv::OpFConvert:
    case spv::OpImage:
        return get(operands[0]);
    case spv::OpCompositeExtract:
        return slice(get(operands[0]), module_.part(module_[operands[0]].type, operands.subspan(1)).first,
                     module_.count(operation.type));
    case spv::OpCompositeInsert: {
        Values whole = get(operands[1]);
        std::ranges::copy(get(operands[0]),
                          whole.begin() + module_.part(operation.type, operands.subspan(2)).first);
        return whole;
    }
    case spv::OpVectorShuffle: {
        Values both = get(operands[0]);
        std::ranges::copy(get(operands[1]), std::back_inserter(both));
        Values chosen;
        for (const std::uint32_t index : operands.subspan(2))
            chosen.push_back(choose(both, code_.word(index)));
        return chosen;
    }
    case spv::OpVectorExtractDynamic:
        return Values{choose(get(operands[0]), get(operands[1])[0])};
    case spv::OpAny:
    case spv::OpAll: {
        const Values& truths = get(operands[0]);
        Value result = truths[0];
        for (const Value truth : std::span(truths).subspan(1))
            result = code_.formula(Type::word, operation.op == spv::OpAny ? "({0} | {1})" : "({0} & {1})",
                                   {result, truth});
        return Values{result};
    }
    default:
        return std::nullopt;
    }
}

Values Translator::each(Id type, std::span<const Id> operands,
                        const std::function<Value(const Values&)>& work) {
    Values result;
    for (int n = 0; n < module_.count(type); ++n) {
        Values numbers;
        for (const Id operand : operands)
            numbers.push_back(get(operand).size() == 1 ? get(operand)[0] : get(operand).at(n));
        result.push_back(work(numbers));
    }
    return result;
}

// Worked out in floats, `pos * size - 0.5` may be a little less than the column that it means.
Value Translator::floor(Value value) {
    const auto position = positions_.split_near_pixel(value);
    return position ? code_.to_real(position->whole) : code_.floor(value);
}

Value Translator::fract(Value value) {
    const auto position = positions_.split_near_pixel(value);
    return position ? position->fraction.value_or(code_.real(0)) : code_.subtract(value, code_.floor(value));
}

Value Translator::modulo(Value left, Value right) {
    return code_.subtract(left, code_.multiply(right, code_.floor(code_.divide(left, right))));
}

Value Translator::to_integer(Value value, bool is_signed) {
    if (const auto number = code_.known(value))
        return code_.word(std::abs(*number) < 0x1p32 ? static_cast<std::int64_t>(*number) : 0);
    // Rounding towards zero is rounding down, for a column or row.
    if (const auto position = positions_.split_near_pixel(value);
        position && (!position->fraction || code_[position->whole].op == Op::id))
        return position->whole;
    return code_.formula(Type::word, is_signed ? "(uint)(int){0}" : "pm_to_unsigned({0})", {value});
}

std::optional<Values> Translator::arithmetic(const Operation& operation) {
    const auto for_each = [&](const auto& work) { return each(operation.type, operation.operands, work); };
    const auto type = [&] { return module_.numbers(operation.type)[0]; };
    if (const auto pattern = operator_patterns().find(operation.op); pattern != operator_patterns().end())
        return for_each([&](const Values& n) { return code_.formula(type(), pattern->second, n); });

    switch (operation.op) {
    case spv::OpFAdd:
    case spv::OpIAdd:
        return for_each([&](const Values& n) { return code_.add(n[0], n[1]); });
    case spv::OpFSub:
    case spv::OpISub:
        return for_each([&](const Values& n) { return code_.subtract(n[0], n[1]); });
    case spv::OpFMul:
    case spv::OpIMul:
    case spv::OpVectorTimesScalar:
    case spv::OpMatrixTimesScalar:
        return for_each([&](const Values& n) { return code_.multiply(n[0], n[1]); });
    case spv::OpFDiv:
        return for_each([&](const Values& n) { return code_.divide(n[0], n[1]); });
    case spv::OpFMod:
        return for_each([&](const Values& n) { return modulo(n[0], n[1]); });
    case spv::OpFNegate:
    case spv::OpSNegate:
        return for_each([&](const Values& n) { return code_.negate(n[0]); });
    case spv::OpSelect:
        return for_each([&](const Values& n) { return code_.select(n[0], n[1], n[2]); });
    case spv::OpConvertSToF:
    case spv::OpConvertUToF:
        return for_each([&](const Values& n) {
            return code_.to_real(n[0], operation.op == spv::OpConvertSToF || code_[n[0]].op == Op::id);
        });
    case spv::OpConvertFToS:
    case spv::OpConvertFToU:
        return for_each(
            [&](const Values& n) { return to_integer(n[0], operation.op == spv::OpConvertFToS); });
    case spv::OpBitcast:
        if (std::ssize(get(operation.operands[0])) != module_.count(operation.type))
            return std::nullopt;
        return for_each([&](const Values& n) { return code_.reinterpret(type(), n[0]); });
    default:
        return std::nullopt;
    }
}

Value Translator::dot(const Values& left, const Values& right) {
    Value sum = code_.multiply(left[0], right[0]);
    for (std::size_t i = 1; i < left.size(); ++i)
        sum = code_.add(sum, code_.multiply(left[i], right[i]));
    return sum;
}

std::optional<Values> Translator::matrix_product(const Operation& operation) {
    const spv::Op op = operation.op;
    if (op != spv::OpTranspose && (op < spv::OpVectorTimesMatrix || op > spv::OpDot))
        return std::nullopt;
    const Values left = get(operation.operands[0]);
    const int count = module_.count(operation.type);
    // A vector counts as one row on the left, and as one column on the right.
    const int rows = op == spv::OpDot || op == spv::OpVectorTimesMatrix ? 1
                     : op == spv::OpMatrixTimesVector                   ? count
                                                      : count / module_.length(operation.type);
    const int inner = static_cast<int>(left.size()) / rows;
    Values result;
    for (int n = 0; n < count; ++n)
        result.push_back(op == spv::OpTranspose
                             ? left[n % rows * inner + n / rows]
                             : dot(slice(left, n % rows, inner, rows),
                                   slice(get(operation.operands[1]), n / rows * inner, inner)));
    return result;
}

} // namespace pixelmill::glsl
