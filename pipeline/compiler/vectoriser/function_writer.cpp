// Writes control flow for 16 lanes.
//
// Where all active lanes go the same way, it stays a plain `if` or `goto`. Where they part, some wait while
// the others run: after a varying branch, or at the end of a varying block. When no lane is active any more,
// control goes to the innermost place where lanes may wait. So code never runs without an active lane, and a
// uniform load, division or loop is always one that some work item would have done too.
#include "compiler/vectoriser/function_writer.hpp"

#include "compiler/vectoriser/value_writer.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

namespace pixelmill::vectoriser {
namespace {

class BodyWriter {
public:
    BodyWriter(const Code& code, const std::vector<Shape>& shapes)
        : all_(code.instructions), shapes_(shapes), values_(code, shapes_) {
        for (Value value = 0; value < std::ssize(all_); ++value)
            if (all_[value].op == Op::phi)
                phis_[all_[value].scope].push_back(value);
    }

    std::string write() && {
        for (Value value = 0; value < std::ssize(all_); ++value) {
            const Op op = all_[value].op;
            if (op == Op::block || op == Op::loop)
                open(value);
            else if (op == Op::branch)
                open_branch(value);
            else if (op == Op::jump)
                jump(all_[value].scope);
            else if (op == Op::end)
                close(value);
            else if (op != Op::removed && op != Op::constant && op != Op::phi)
                line("{}", values_.statement(value));
        }
        return std::move(text_);
    }

private:
    template <typename... Args>
    void line(fmt::format_string<Args...> format, Args&&... args) {
        text_.append(4 * (scopes_.size() + 1), ' ')
            .append(fmt::format(format, std::forward<Args>(args)...)) += '\n';
    }

    [[nodiscard]] std::string incoming(Value phi, std::size_t number) const {
        const Value value = all_[phi].operands[number];
        return shapes_[phi].varying ? values_.vector(value) : values_.name(value);
    }

    [[nodiscard]] std::string go_to_waiting_lanes() const {
        const auto scope =
            std::find_if(scopes_.rbegin(), scopes_.rend(), [&](Value it) { return shapes_[it].varying; });
        return scope == scopes_.rend() ? "return;" : fmt::format("goto end{};", *scope);
    }

    void open(Value scope) {
        const bool is_loop = all_[scope].op == Op::loop;
        for (const Value phi : phis_[scope])
            line("{} {} = {};", values_.type(phi), values_.name(phi), is_loop ? incoming(phi, 0) : "0");
        if (shapes_[scope].varying)
            line("uint16 entered{0} = mask, arrived{0} = 0;", scope);
        line("{}{{", is_loop ? "PM_ROLLED for (;;) " : "");
        scopes_.push_back(scope);
    }

    void open_branch(Value scope) {
        const Value condition = all_[scope].operands[0];
        if (shapes_[scope].varying) {
            line("const uint16 others{} = mask & ~{};", scope, values_.vector(condition));
            line("mask &= {};", values_.vector(condition));
        }
        line("if ({}) {{", shapes_[scope].varying ? "pm_any_lane(mask)" : values_.name(condition));
        scopes_.push_back(scope);
    }

    void jump(Value target) {
        left_early_.insert(std::ranges::find(scopes_, target) + 1, scopes_.end());
        if (all_[target].op == Op::loop) {
            // One phi's next value may be another phi's present one.
            for (const Value phi : phis_[target])
                line("const {} next{} = {};", values_.type(phi), phi, incoming(phi, 1));
            for (const Value phi : phis_[target])
                line("{} = next{};", values_.name(phi), phi);
            return;
        }

        const std::size_t number = jumps_[target]++;
        const bool is_varying = shapes_[target].varying;
        for (const Value phi : phis_[target])
            line("{} = {};", values_.name(phi),
                 is_varying
                     ? ValueWriter::blend("mask", all_[phi].format, incoming(phi, number), values_.name(phi))
                     : incoming(phi, number));
        if (is_varying)
            line("arrived{} |= mask;", target);
        line("{}", is_varying ? go_to_waiting_lanes() : fmt::format("goto end{};", target));
    }

    /// Such a jump does nothing when no lane is active, so it needs no test before it.
    [[nodiscard]] bool is_before_varying_jump(Value value) const {
        const auto next = std::find_if(all_.begin() + value + 1, all_.end(), [](const Instruction& it) {
            return it.op != Op::removed && it.op != Op::constant && it.op != Op::phi;
        });
        return next != all_.end() && next->op == Op::jump && shapes_[next->scope].varying;
    }

    void close(Value end) {
        const Value scope = all_[end].scope;
        scopes_.pop_back();
        line("}} end{}:;", scope);
        if (!shapes_[scope].varying)
            return;
        const bool is_branch = all_[scope].op == Op::branch;
        const bool all_arrive = !is_branch && !left_early_.contains(scope);
        line("mask = {}{};", is_branch ? "others" : all_arrive ? "entered" : "arrived", scope);
        if (!all_arrive && !is_before_varying_jump(end))
            line("if (!pm_any_lane(mask)) {}", go_to_waiting_lanes());
    }

    const std::vector<Instruction>& all_;
    const std::vector<Shape>& shapes_;
    const ValueWriter values_;
    std::map<Value, std::vector<Value>> phis_; ///< Of each block and loop.
    std::map<Value, std::size_t> jumps_;       ///< How many to each block have been written.
    std::set<Value> left_early_;               ///< Scopes with a jump to a scope around them.
    std::vector<Value> scopes_;
    std::string text_;
};

} // namespace

std::string write_function(const Code& code, const std::vector<Shape>& shapes, const LaneKernel& kernel) {
    std::vector<std::string> parameters{"Place at"};
    for (const LaneArgument& argument : kernel.arguments)
        parameters.push_back(fmt::format("{} argument{}",
                                         argument.type == "pm_image"                    ? "pm_LaneImage *"
                                         : argument.space == LaneArgument::Space::value ? argument.type
                                                                                        : "pm_Memory",
                                         parameters.size() - 1));

    std::set<int> used;
    for (const Instruction& instruction : code.instructions)
        used.insert(instruction.memory);
    used.erase(-1);
    std::string tables;
    std::string variables = "    uint16 mask = pm_lanes_in_range(at);\n";
    for (const int number : used) {
        const Memory& memory = code.memories[number];
        if (memory.kind == Memory::Kind::array)
            variables += fmt::format("    uint16 {}[{}];\n", memory.name, memory.count);
        if (memory.kind != Memory::Kind::table)
            continue;
        tables += fmt::format("__constant uint {}_{}[] = {{{}}};\n", kernel.function, memory.name,
                              fmt::join(memory.words, ", "));
        variables +=
            fmt::format("    const pm_Memory {1} = pm_memory_at({0}_{1});\n", kernel.function, memory.name);
    }
    return fmt::format("{}INLINE void {}({})\n{{\n{}{}}}\n", tables, kernel.function,
                       fmt::join(parameters, ", "), variables, BodyWriter(code, shapes).write());
}

} // namespace pixelmill::vectoriser
