// Writes control flow for 16 lanes.
//
// Where all active lanes go the same way, it stays a plain `if` or `goto`. Where they part, some wait while
// the others run: after a varying branch, or at the end of a varying block. When no lane is active any more,
// control goes to the innermost place where lanes may wait. So a uniform load, division or loop is always one
// that some work item would have done too. Only short runs of harmless instructions may go on without an
// active lane, since a test that depends on the data is often mispredicted.
#include "compiler/vectoriser/function_writer.hpp"

#include "compiler/vectoriser/access_writer.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

namespace pixelmill::vectoriser {
namespace {

class BodyWriter {
public:
    BodyWriter(const Code& code, const std::vector<Shape>& shapes)
        : code_(code), all_(code.instructions), shapes_(shapes), values_(code, shapes),
          accesses_(code, shapes) {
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
            else if (all_[value].memory >= 0)
                line("{}", accesses_.statement(value, scopes_));
            else if (op != Op::removed && op != Op::constant && op != Op::phi)
                line("const {} {} = {};", values_.type(value), values_.name(value),
                     values_.expression(value));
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
            line("pm_Active entered{0} = active, arrived{0} = 0;", scope);
        line("{}{{", is_loop ? "PM_ROLLED for (;;) " : "");
        scopes_.push_back(scope);
    }

    void open_branch(Value scope) {
        const Value condition = all_[scope].operands[0];
        if (shapes_[scope].varying) {
            line("const pm_Active others{} = active & pm_active_of(~{});", scope, values_.vector(condition));
            line("active &= pm_active_of({});", values_.vector(condition));
        }
        if (!shapes_[scope].varying)
            line("if ({}) {{", values_.name(condition));
        else
            line("{}{{", needs_no_lane(scope + 1) ? "" : "if (pm_any_lane(PM_MASK)) ");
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
                 is_varying ? ValueWriter::blend("PM_MASK", all_[phi].format, incoming(phi, number),
                                                 values_.name(phi))
                            : incoming(phi, number));
        if (is_varying)
            line("arrived{} |= active;", target);
        line("{}", is_varying ? go_to_waiting_lanes() : fmt::format("goto end{};", target));
    }

    /// Whether the code from `start` on is short and harmless up to a varying jump or branch, which both work
    /// without an active lane.
    [[nodiscard]] bool needs_no_lane(Value start) const {
        constexpr int highest_cost = 24;
        int cost = 0;
        for (Value value = start; value < std::ssize(all_) && cost <= highest_cost; ++value) {
            const Instruction& next = all_[value];
            if (next.op == Op::branch)
                return shapes_[value].varying;
            if (next.op == Op::jump)
                return shapes_[next.scope].varying &&
                       (cost == 0 || cost + phi_count(next.scope) <= highest_cost);
            if (next.op == Op::phi)
                continue;
            if (!can_speculate(code_, value) && next.op != Op::array_store)
                return false;
            const bool has_one_index = next.elements.count > 0 && shapes_[next.operands[0]].uniform();
            cost += has_one_index ? 2 : cost_of(next);
        }
        return false;
    }

    [[nodiscard]] int phi_count(Value scope) const {
        const auto found = phis_.find(scope);
        return found == phis_.end() ? 0 : static_cast<int>(found->second.size());
    }

    void close(Value end) {
        const Value scope = all_[end].scope;
        scopes_.pop_back();
        line("}} end{}:;", scope);
        if (!shapes_[scope].varying)
            return;
        const bool is_branch = all_[scope].op == Op::branch;
        const bool all_arrive = !is_branch && !left_early_.contains(scope);
        line("active = {}{};", is_branch ? "others" : all_arrive ? "entered" : "arrived", scope);
        if (!all_arrive && !needs_no_lane(end + 1))
            line("if (!pm_any_lane(PM_MASK)) {}", go_to_waiting_lanes());
    }

    const Code& code_;
    const std::vector<Instruction>& all_;
    const std::vector<Shape>& shapes_;
    const ValueWriter values_;
    AccessWriter accesses_;
    std::map<Value, std::vector<Value>> phis_; ///< Of each block and loop.
    std::map<Value, std::size_t> jumps_;       ///< How many to each block have been written.
    std::set<Value> left_early_;               ///< Scopes with a jump to a scope around them.
    std::vector<Value> scopes_;
    std::string text_;
};

/// Inside a pass's loop, the compiler would make a vector of each constant beforehand. Those of a network's
/// weights would not even fit the first-level cache.
bool has_many_constants(const Code& code) {
    constexpr int most_for_inlining = 100;
    return std::ranges::count_if(code.instructions, [](const Instruction& instruction) {
               return instruction.op == Op::constant && is_float(instruction.format);
           }) > most_for_inlining;
}

std::string parameter_type(const LaneArgument& argument) {
    if (argument.type == "pm_image")
        return "pm_LaneImage *";
    if (argument.space == LaneArgument::Space::value)
        return argument.type;
    return argument.holds_only_sums ? "pm_Sums *" : "pm_Memory";
}

} // namespace

std::string write_function(const Code& code, const std::vector<Shape>& shapes, const LaneKernel& kernel) {
    std::vector<std::string> parameters{"Place at", "int2 group"};
    for (std::size_t i = 0; i < kernel.arguments.size(); ++i)
        parameters.push_back(fmt::format("{} argument{}", parameter_type(kernel.arguments[i]), i));

    std::set<int> used;
    for (const Instruction& instruction : code.instructions)
        used.insert(instruction.memory);
    used.erase(-1);
    std::string tables;
    std::string variables = "    pm_Active active = pm_active_of(pm_lanes_in_range(at));\n";
    for (const int number : used) {
        const Memory& memory = code.memories[number];
        if (memory.kind == Memory::Kind::array)
            variables += fmt::format("    uint16 {}[{}];\n", memory.name, memory.count);
        if (memory.kind != Memory::Kind::table)
            continue;
        // pm_table_load reads whole vectors.
        tables += fmt::format("__constant uint {}_{}[{}] = {{{}}};\n", kernel.function, memory.name,
                              (memory.words.size() + 15) / 16 * 16, fmt::join(memory.words, ", "));
        variables +=
            fmt::format("    const pm_Memory {1} = pm_memory_at({0}_{1});\n", kernel.function, memory.name);
    }
    return fmt::format("{}{} void {}({})\n{{\n{}{}}}\n", tables,
                       has_many_constants(code) ? "static __attribute__((noinline))" : "INLINE",
                       kernel.function, fmt::join(parameters, ", "), variables,
                       BodyWriter(code, shapes).write());
}

} // namespace pixelmill::vectoriser
