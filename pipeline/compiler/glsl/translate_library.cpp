// The built-in functions of GLSL that SPIR-V keeps in its extended set, GLSL.std.450.
#include "compiler/glsl/translator.hpp"

#include <fmt/core.h>
#include <spirv/unified1/GLSL.std.450.h>

#include <cmath>

namespace pixelmill::glsl {
namespace {

/// The functions that work on each number alone. Those with pm_ are in kernels/prelude/shader.cl.
const std::map<std::uint32_t, std::string>& function_patterns() {
    static const std::map<std::uint32_t, std::string> patterns{
        {GLSLstd450Round, "rint({0})"},
        {GLSLstd450RoundEven, "rint({0})"},
        {GLSLstd450Trunc, "trunc({0})"},
        {GLSLstd450FAbs, "fabs({0})"},
        {GLSLstd450SAbs, "abs((int){0})"},
        {GLSLstd450FSign, "sign({0})"},
        {GLSLstd450SSign, "(uint)clamp((int){0}, -1, 1)"},
        {GLSLstd450Radians, "radians({0})"},
        {GLSLstd450Degrees, "degrees({0})"},
        {GLSLstd450Sin, "sin({0})"},
        {GLSLstd450Cos, "cos({0})"},
        {GLSLstd450Tan, "tan({0})"},
        {GLSLstd450Asin, "asin({0})"},
        {GLSLstd450Acos, "acos({0})"},
        {GLSLstd450Atan, "atan({0})"},
        {GLSLstd450Sinh, "sinh({0})"},
        {GLSLstd450Cosh, "cosh({0})"},
        {GLSLstd450Tanh, "tanh({0})"},
        {GLSLstd450Asinh, "asinh({0})"},
        {GLSLstd450Acosh, "acosh({0})"},
        {GLSLstd450Atanh, "atanh({0})"},
        {GLSLstd450Atan2, "atan2({0}, {1})"},
        {GLSLstd450Pow, "pow({0}, {1})"},
        {GLSLstd450Exp, "exp({0})"},
        {GLSLstd450Log, "log({0})"},
        {GLSLstd450Exp2, "exp2({0})"},
        {GLSLstd450Log2, "log2({0})"},
        {GLSLstd450Sqrt, "sqrt({0})"},
        {GLSLstd450InverseSqrt, "rsqrt({0})"},
        {GLSLstd450UMin, "min({0}, {1})"},
        {GLSLstd450UMax, "max({0}, {1})"},
        {GLSLstd450UClamp, "min(max({0}, {1}), {2})"},
        {GLSLstd450SMin, "(uint)min((int){0}, (int){1})"},
        {GLSLstd450SMax, "(uint)max((int){0}, (int){1})"},
        {GLSLstd450SClamp, "(uint)min(max((int){0}, (int){1}), (int){2})"},
        {GLSLstd450FClamp, "pm_lesser(pm_greater({0}, {1}), {2})"},
        {GLSLstd450FMix, "mix({0}, {1}, {2})"},
        {GLSLstd450Step, "step({0}, {1})"},
        {GLSLstd450SmoothStep, "pm_smoothstep({0}, {1}, {2})"},
        {GLSLstd450Ldexp, "ldexp({0}, (int){1})"},
        {GLSLstd450FindILsb, "pm_lowest_bit({0})"},
        {GLSLstd450FindUMsb, "(31u - clz({0}))"},
        {GLSLstd450FindSMsb, "pm_highest_signed_bit({0})"}};
    return patterns;
}

int side_of(const Values& square) {
    return static_cast<int>(std::lround(std::sqrt(square.size())));
}

} // namespace

std::optional<Values> Translator::library(const Operation& operation) {
    if (operation.op != spv::OpExtInst)
        return std::nullopt;
    const std::uint32_t function = operation.operands[1];
    const auto operands = operation.operands.subspan(2);
    const auto for_each = [&](const auto& work) { return each(operation.type, operands, work); };
    const auto real = [&](const char* pattern, const Values& n) {
        return code_.formula(Type::real, pattern, n);
    };
    if (const auto pattern = function_patterns().find(function); pattern != function_patterns().end())
        return for_each([&](const Values& n) {
            return code_.formula(module_.numbers(operation.type)[0], pattern->second, n);
        });

    switch (function) {
    case GLSLstd450Floor:
        return for_each([&](const Values& n) { return floor(n[0]); });
    case GLSLstd450Ceil:
        return for_each([&](const Values& n) { return code_.negate(floor(code_.negate(n[0]))); });
    case GLSLstd450Fract:
        return for_each([&](const Values& n) { return fract(n[0]); });
    case GLSLstd450Fma:
        return for_each([&](const Values& n) { return code_.add(code_.multiply(n[0], n[1]), n[2]); });
    case GLSLstd450FMin:
    case GLSLstd450FMax:
        // GPUs ignore a NaN here, and shaders count on that. Beside a constant it takes a CPU one
        // instruction.
        return for_each([&, least = function == GLSLstd450FMin](Values n) {
            if (code_.known(n[0]))
                std::swap(n[0], n[1]);
            if (code_.known(n[1]))
                return real(least ? "pm_lesser({0}, {1})" : "pm_greater({0}, {1})", n);
            return real(least ? "fmin({0}, {1})" : "fmax({0}, {1})", n);
        });
    case GLSLstd450Modf:
    case GLSLstd450ModfStruct: {
        const Id type = module_[operands[0]].type;
        const Values whole =
            each(type, operands.first(1), [&](const Values& n) { return real("trunc({0})", n); });
        Values parts;
        for (const Value number : get(operands[0]))
            parts.push_back(code_.subtract(number, whole[parts.size()]));
        if (function == GLSLstd450Modf)
            store(pointer(operands[1]), whole);
        else
            parts.insert(parts.end(), whole.begin(), whole.end());
        return parts;
    }
    default:
        if (auto result = geometry(function, operation.type, operands))
            return result;
        if (auto result = packing(function, get(operands[0])))
            return result;
        throw Refusal{"this built-in function is not supported"};
    }
}

Value Translator::cofactor(const Values& matrix, int column, int row) {
    const int side = side_of(matrix);
    Values minor;
    for (int n = 0; n < side * side; ++n)
        if (n / side != column && n % side != row)
            minor.push_back(matrix[n]);
    return (column + row) % 2 ? code_.negate(determinant(minor)) : determinant(minor);
}

Value Translator::determinant(const Values& matrix) {
    if (matrix.size() == 1)
        return matrix[0];
    Values cofactors;
    for (int row = 0; row < side_of(matrix); ++row)
        cofactors.push_back(cofactor(matrix, 0, row));
    return dot(cofactors, matrix);
}

std::optional<Values> Translator::geometry(std::uint32_t function, Id type, std::span<const Id> operands) {
    const auto for_each = [&](const auto& work) { return each(type, operands, work); };
    const auto real = [&](const char* pattern, const Values& n) {
        return code_.formula(Type::real, pattern, n);
    };
    const auto is_negative = [&](Value value) {
        return code_.formula(Type::word, "(uint)({0} < 0.0f)", {value});
    };
    const Values first = get(operands[0]);
    const Values second = get(operands[operands.size() > 1 ? 1 : 0]);
    Values result;
    switch (function) {
    case GLSLstd450Length:
        return Values{first.size() == 1 ? real("fabs({0})", first) : real("sqrt({0})", {dot(first, first)})};
    case GLSLstd450Distance:
        for (std::size_t n = 0; n < first.size(); ++n)
            result.push_back(code_.subtract(first[n], second[n]));
        return Values{real("sqrt({0})", {dot(result, result)})};
    case GLSLstd450Normalize:
        return for_each(
            [&](const Values& n) { return code_.multiply(n[0], real("rsqrt({0})", {dot(first, first)})); });
    case GLSLstd450Cross:
        for (int n = 1; n <= 3; ++n)
            result.push_back(code_.subtract(code_.multiply(first[n % 3], second[(n + 1) % 3]),
                                            code_.multiply(first[(n + 1) % 3], second[n % 3])));
        return result;
    case GLSLstd450FaceForward:
        return for_each([&](const Values& n) {
            return code_.select(is_negative(dot(second, get(operands[2]))), n[0], code_.negate(n[0]));
        });
    case GLSLstd450Reflect:
        return for_each([&](const Values& n) {
            return real("({0} - 2.0f * {2} * {1})", {n[0], n[1], dot(first, second)});
        });
    case GLSLstd450Refract:
        return for_each([&](const Values& n) {
            return real("pm_refract({0}, {1}, {2}, {3})", {n[0], n[1], n[2], dot(first, second)});
        });
    case GLSLstd450Determinant:
        return Values{determinant(first)};
    case GLSLstd450MatrixInverse:
        for (int n = 0, side = side_of(first); n < side * side; ++n)
            result.push_back(code_.divide(cofactor(first, n % side, n / side), determinant(first)));
        return result;
    default:
        return std::nullopt;
    }
}

std::optional<Values> Translator::packing(std::uint32_t function, const Values& operand) {
    struct Field {
        const char* kind;
        int bits;
    };
    static const std::map<std::uint32_t, Field> fields{
        {GLSLstd450PackUnorm4x8, {"unorm", 8}},     {GLSLstd450UnpackUnorm4x8, {"unorm", 8}},
        {GLSLstd450PackSnorm4x8, {"snorm", 8}},     {GLSLstd450UnpackSnorm4x8, {"snorm", 8}},
        {GLSLstd450PackUnorm2x16, {"unorm", 16}},   {GLSLstd450UnpackUnorm2x16, {"unorm", 16}},
        {GLSLstd450PackSnorm2x16, {"snorm", 16}},   {GLSLstd450UnpackSnorm2x16, {"snorm", 16}},
        {GLSLstd450PackHalf2x16, {"binary16", 16}}, {GLSLstd450UnpackHalf2x16, {"binary16", 16}}};
    const auto field = fields.find(function);
    if (field == fields.end())
        return std::nullopt;

    const auto [kind, bits] = field->second;
    const bool packs = operand.size() > 1;
    Values result(packs ? 1 : 0, code_.word(0));
    for (int first = 0; first < 32; first += bits) {
        if (packs)
            result[0] = code_.formula(
                Type::word,
                fmt::format("pm_insert_bits({{0}}, pm_to_{}({{1}}, {}), {}, {})", kind, bits, first, bits),
                {result[0], operand[first / bits]});
        else
            result.push_back(code_.formula(
                Type::real, fmt::format("pm_from_{}({{0}}, {}, {})", kind, first, bits), operand));
    }
    return result;
}

} // namespace pixelmill::glsl
