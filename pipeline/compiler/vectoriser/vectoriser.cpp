#include "compiler/vectoriser/vectoriser.hpp"

#include "compiler/vectoriser/access_writer.hpp"
#include "compiler/vectoriser/front_end.hpp"
#include "compiler/vectoriser/function_writer.hpp"
#include "compiler/vectoriser/lowering.hpp"
#include "core/fingerprint.hpp"

namespace pixelmill::vectoriser {
namespace {

/// Beyond this cost, the driver would take several seconds to build the code.
constexpr int highest_cost = 12000;

int total_cost(const Code& code) {
    int cost = 0;
    for (const Instruction& instruction : code.instructions)
        cost += cost_of(instruction);
    return cost;
}

/// Unrolls less where the kernel as a whole would otherwise take long to build.
Code lower_within_limits(const SyntaxTree& tree, const Function& kernel) {
    constexpr int usual_cost = 4000;
    Code code;
    for (const int unroll_limit : {2500, 600, 0}) {
        code = lower(tree, kernel, unroll_limit);
        if (total_cost(code) <= usual_cost)
            break;
    }
    if (total_cost(code) > highest_cost)
        throw Obstacle{
            fmt::format("it has more than {} operations, with its functions inlined", highest_cost),
            kernel.line};
    return code;
}

void describe_accesses(const Code& code, const std::vector<Shape>& shapes, LaneKernel& kernel) {
    for (std::size_t i = 0; i < kernel.arguments.size(); ++i) {
        LaneArgument& argument = kernel.arguments[i];
        argument.own_pixel_only = argument.type == "pm_image";
        argument.holds_only_sums = holds_only_sums(code, fmt::format("argument{}", i));
        for (const Instruction& access : code.instructions) {
            if (access.memory < 0 || code.memories[access.memory].name != fmt::format("argument{}", i))
                continue;
            kernel.reads_across_rows |=
                access.op == Op::read_texel && shapes[access.operands[1]].likely_stride != 0;
            argument.written |= writes(access.op);
            argument.own_pixel_only = argument.own_pixel_only && is_own_pixel(code, access);
        }
    }
}

LaneKernel vectorise(const SyntaxTree& tree, const Function& function, const std::string& source) {
    LaneKernel kernel = *function.kernel;
    try {
        const Code code = lower_within_limits(tree, function);
        const std::vector<Shape> shapes = find_shapes(code);
        describe_accesses(code, shapes, kernel);
        kernel.cost = total_cost(code);
        kernel.function = "pm_kernel_" + fingerprint_of(function.name + '\n' + source);
        kernel.code = write_function(code, shapes, kernel);
    } catch (const Obstacle& obstacle) {
        kernel.obstacle = obstacle.reason;
        kernel.line = obstacle.line;
    }
    return kernel;
}

} // namespace

LaneKernels vectorise_all(const std::string& source) try {
    const SyntaxTree tree = parse(source);
    LaneKernels result;
    for (const Function& function : tree.functions)
        if (function.kernel)
            result.kernels[function.name] = vectorise(tree, function, source);
    return result;
} catch (const Obstacle& obstacle) {
    return {.obstacle = obstacle.reason};
}

} // namespace pixelmill::vectoriser
