#include "compiler/vectoriser/lowering.hpp"

#include <fmt/core.h>

namespace pixelmill::vectoriser {

Lowering::Lowering(const SyntaxTree& tree, const std::set<const Variable*>& in_memory, int unroll_limit)
    : in_memory_(in_memory), unroll_limit_(unroll_limit) {
    constexpr std::string_view prefix = "pm_builtin_";
    for (const Function& function : tree.functions)
        if (function.name.starts_with(prefix))
            library_.emplace(function.name.substr(prefix.size()), &function);
}

Code Lowering::lower_kernel(const Function& kernel) {
    line_ = kernel.line;
    std::vector<Scalars> arguments;
    for (const LaneArgument& argument : kernel.kernel->arguments) {
        const Type& type = *kernel.parameters[arguments.size()]->type;
        const std::string name = fmt::format("argument{}", arguments.size());
        Scalars& value = arguments.emplace_back();
        if (argument.space == LaneArgument::Space::local)
            throw Obstacle{"it uses __local memory"};
        if (type.is_pointer()) {
            const bool is_image = argument.type == "pm_image";
            const bool read_only = argument.is_const || argument.space == LaneArgument::Space::constant ||
                                   (is_image && !argument.is_volatile);
            const Memory memory{is_image ? Memory::Kind::image : Memory::Kind::buffer, name, read_only};
            value = {{builder_.integer(0), add_memory(memory)}};
        } else if (type.scalar().kind == Type::Kind::integer || type.scalar().is_floating()) {
            for (std::size_t i = 0; i < type.leaves.size(); ++i)
                value.push_back({builder_.input(format_of(type.scalar()),
                                                type.is_vector() ? fmt::format("{}.s{:x}", name, i) : name)});
        } else {
            throw Obstacle{fmt::format("it takes an argument of the type {}", type.name)};
        }
    }
    call(kernel, arguments);
    return std::move(builder_.code());
}

Code lower(const SyntaxTree& tree, const Function& kernel, int unroll_limit) {
    for (std::set<const Variable*> in_memory;;) {
        Lowering lowering(tree, in_memory, unroll_limit);
        try {
            Code code = lowering.lower_kernel(kernel);
            remove_unused(code);
            return code;
        } catch (const Lowering::NeedsMemory& array) {
            in_memory.insert(array.variable);
        } catch (const Obstacle& obstacle) {
            throw Obstacle{obstacle.reason, lowering.line()};
        }
    }
}

} // namespace pixelmill::vectoriser
