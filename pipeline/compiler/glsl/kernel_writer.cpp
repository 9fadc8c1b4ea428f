#include "compiler/glsl/kernel_writer.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

namespace pixelmill::glsl {
namespace {

const char* type_name(Type type) {
    return type == Type::real ? "float" : "uint";
}

/// The instructions from `first` up to `end` that have an effect, and all that they depend on.
struct Slice {
    Slice(const Code& code, Value first, Value end);

    std::vector<bool> needed;
    std::vector<Values> users; ///< Of each instruction.
    std::set<int> variables;
    /// Whether it can run without the code before `first`, by working out again what it needs from there.
    bool stands_alone = true;
};

Slice::Slice(const Code& code, Value first, Value end) : needed(code.size()), users(code.size()) {
    const auto is_shared = [&](int variable) {
        return code.variables[variable].kind == Variable::Kind::shared;
    };
    std::multimap<int, Value> stores;
    Values pending;
    for (Value value = 0; value < end; ++value) {
        if (code[value].op == Op::store && !is_shared(code[value].memory))
            stores.emplace(code[value].memory, value);
        else if (code[value].op >= Op::store && value >= first)
            pending.push_back(value);
    }
    while (!pending.empty()) {
        const Value value = pending.back();
        pending.pop_back();
        if (needed[value])
            continue;
        needed[value] = true;
        const Instruction& made = code[value];
        stands_alone = stands_alone && (value >= first || (made.op <= Op::formula && made.scope == 0));
        for (const Value operand : made.operands) {
            users[operand].push_back(value);
            pending.push_back(operand);
        }
        if (made.memory >= 0 && made.op != Op::texel && variables.insert(made.memory).second)
            for (auto [store, last] = stores.equal_range(made.memory); store != last; ++store)
                pending.push_back(store->second);
    }
}

class KernelWriter {
public:
    KernelWriter(const Code& code, const GlslPass& pass, const std::vector<int>& components)
        : code_(code), pass_(pass), components_(components) {
        for (int variable = 0; variable < std::ssize(code.variables); ++variable)
            if (code.variables[variable].kind == Variable::Kind::shared)
                shared_offsets_[variable] =
                    std::exchange(shared_words_, shared_words_ + code.variables[variable].count);
    }

    [[nodiscard]] int shared_words() const { return shared_words_; }

    [[nodiscard]] TranslatedKernel write(const Slice& slice, bool is_phase) const {
        std::map<std::string, std::string> types{{"result", "__write_only image2d_t"}};
        std::string head = fmt::format("#define SHARED {}\n#define COMPONENTS {}\n",
                                       is_phase ? "__global" : "__local", components_[pass_.picture]);
        if (is_phase)
            types.insert({{"groups_across", "uint"}, {"shared_memory", "__global uint *"}});
        for (Value value = 0; value < code_.size(); ++value) {
            const Instruction& made = code_[value];
            if (slice.needed[value] && (made.op == Op::argument || made.op == Op::size))
                types[made.pattern] = type_name(made.type);
            if (!slice.needed[value] || made.op != Op::texel)
                continue;
            const int picture = pass_.textures[made.memory].picture;
            const char* type = picture < 0 ? "const __global float *restrict" : "__read_only image2d_t";
            if (types.emplace(fmt::format("texture{}", made.memory), type).second && picture >= 0)
                head += fmt::format("#define COMPONENTS{} {}\n", made.memory, components_[picture]);
        }
        for (const int variable : slice.variables)
            if (const auto& words = code_.variables[variable].words; !words.empty())
                head += fmt::format("__constant uint {}[] = {{{}u}};\n", Code::variable_name(variable),
                                    fmt::join(words, "u, "));

        TranslatedKernel kernel;
        std::vector<std::string> parameters;
        for (const auto& [name, type] : types) {
            kernel.arguments.push_back(name);
            parameters.push_back(fmt::format("{} {}", type, name));
        }
        kernel.code =
            fmt::format("{}__kernel void {}({})\n{{\n{}{}{}}}\n", head, translated_kernel_name,
                        fmt::join(parameters, ", "), ids(is_phase), variables(slice, is_phase), body(slice));
        return kernel;
    }

private:
    [[nodiscard]] std::string ids(bool is_phase) const {
        const auto [across, down] = pass_.threads;
        if (is_phase)
            return fmt::format(
                "const uint local_x = get_global_id(0), row = get_global_id(1), local_y = row % {1};\n"
                "const uint group = row / {1}, group_x = group % groups_across;\n"
                "const uint group_y = group / groups_across;\n"
                "const uint x = group_x * {0} + local_x, y = group_y * {1} + local_y;\n",
                across, down);
        std::string text = "const uint x = get_global_id(0), y = get_global_id(1);\n";
        if (across > 0)
            text += fmt::format("const uint group_x = x / {0}, local_x = x - group_x * {0};\n"
                                "const uint group_y = y / {1}, local_y = y - group_y * {1};\n",
                                across, down);
        return text;
    }

    /// All start at zero, so that none shows what was in the memory before.
    [[nodiscard]] std::string variables(const Slice& slice, bool is_phase) const {
        std::string text;
        if (is_phase)
            text = fmt::format("__global uint *const shared_words = shared_memory + group * {};\n",
                               shared_words_);
        else if (shared_words_ > 0)
            text = fmt::format(
                "__local uint shared_words[{0}];\n"
                "for (uint i = local_y * {1} + local_x; i < {0}; i += {1} * {2}) shared_words[i] = 0;\n"
                "barrier(CLK_LOCAL_MEM_FENCE);\n",
                shared_words_, pass_.threads[0], pass_.threads[1]);
        for (const int number : slice.variables) {
            const Variable& variable = code_.variables[number];
            const std::string name = Code::variable_name(number);
            if (variable.kind == Variable::Kind::number)
                text += fmt::format("{} {} = 0;\n", type_name(variable.type), name);
            else if (variable.kind == Variable::Kind::array)
                text += fmt::format("uint {}[{}] = {{0}};\n", name, variable.count);
            else if (variable.kind == Variable::Kind::shared)
                text += fmt::format("SHARED uint *const {} = shared_words + {};\n", name,
                                    shared_offsets_.at(number));
        }
        return text;
    }

    /// A value with one use is written where it is used, so that compilers fuse products with sums. Longer
    /// expressions than these would change the order of the work, and keep more values in registers.
    [[nodiscard]] std::string body(const Slice& slice) const {
        constexpr int longest_expression = 7;
        std::vector<std::string> texts(code_.size());
        std::vector<int> lengths(code_.size());
        std::string outer; // The values that are used after their braces have closed.
        std::string text;
        for (Value value = 0; value < code_.size(); ++value) {
            const Instruction& made = code_[value];
            // Without shared memory, work items have nothing to wait for.
            if (!slice.needed[value] || (made.op == Op::barrier && shared_words_ == 0))
                continue;
            std::array<std::string_view, 4> operands;
            int length = made.op > Op::id ? 1 : 0;
            for (std::size_t n = 0; n < made.operands.size(); ++n) {
                operands.at(n) = texts[made.operands[n]];
                length += lengths[made.operands[n]];
            }
            std::string expression =
                fmt::format(fmt::runtime(made.pattern), operands[0], operands[1], operands[2], operands[3]);

            const Values& users = slice.users[value];
            if (made.op <= Op::id || (made.op <= Op::formula && users.size() == 1 &&
                                      code_[users[0]].scope == made.scope && length <= longest_expression)) {
                texts[value] = std::move(expression);
                lengths[value] = length;
            } else if (made.op >= Op::store && made.op != Op::atomic) {
                text += expression + '\n';
            } else if (std::ranges::any_of(users,
                                           [&](Value user) { return code_.has_ended(made.scope, user); })) {
                outer += fmt::format("{} {} = 0;\n", type_name(made.type),
                                     texts[value] = fmt::format("v{}", value));
                text += fmt::format("{} = {};\n", texts[value], expression);
            } else {
                text += fmt::format("const {} {} = {};\n", type_name(made.type),
                                    texts[value] = fmt::format("v{}", value), expression);
            }
        }
        return outer + text;
    }

    const Code& code_;
    const GlslPass& pass_;
    const std::vector<int>& components_;
    std::map<int, int> shared_offsets_;
    int shared_words_ = 0;
};

/// The code between barriers. Nothing if a barrier is inside a loop or an `if`, or if a work item keeps
/// something across one that it cannot work out again.
std::vector<Slice> phases_of(const Code& code) {
    std::vector<Slice> phases;
    for (Value first = 0, end = 0; end <= code.size(); ++end) {
        if (end < code.size() && code[end].op != Op::barrier)
            continue;
        if ((end < code.size() && code[end].scope != 0) ||
            !phases.emplace_back(code, first, end).stands_alone)
            return {};
        first = end + 1;
    }
    return phases;
}

} // namespace

std::vector<unsigned> components_read(const Code& code, const GlslPass& pass) {
    const Slice whole(code, 0, code.size());
    std::vector<unsigned> read(pass.textures.size());
    for (Value value = 0; value < code.size(); ++value)
        if (whole.needed[value] && code[value].op == Op::texel)
            read[code[value].memory] |= 1U << code[value].bits;
    return read;
}

TranslatedPass write_kernels(const Code& code, const GlslPass& pass, const std::vector<int>& components) {
    const KernelWriter writer(code, pass, components);
    TranslatedPass written{writer.write(Slice(code, 0, code.size()), false), writer.shared_words()};
    if (written.shared_words > 0)
        for (const Slice& phase : phases_of(code))
            written.phases.push_back(writer.write(phase, true));
    return written;
}

} // namespace pixelmill::glsl
