// Inputs, and the variables that are indexed at run time or shared. Every index is kept within its array, so
// no shader can reach other memory.
#include "compiler/glsl/translator.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pixelmill::glsl {

bool Translator::run_memory(const Operation& operation) {
    const auto operands = operation.operands;
    switch (operation.op) {
    case spv::OpVariable:
        if (operands.size() > 1)
            store(pointer(operation.result), get(operands[1]));
        return true;
    case spv::OpAccessChain: {
        Pointer place = pointer(operands[0]);
        for (const Id index : operands.subspan(1))
            place = part_of(place, get(index)[0]);
        pointers_[operation.result] = place;
        return true;
    }
    case spv::OpStore:
        store(pointer(operands[0]), get(operands[1]));
        return true;
    case spv::OpControlBarrier:
        code_.append({.op = Op::barrier, .pattern = "barrier(CLK_LOCAL_MEM_FENCE);"});
        return true;
    case spv::OpMemoryBarrier: // Work items can exchange data only across a barrier, which implies this.
        return true;
    case spv::OpImageWrite:
        write_result(operation);
        return true;
    default:
        return false;
    }
}

Value Translator::id(const char* name, int count) {
    if (count == 1)
        return code_.word(0);
    return code_.append({.op = Op::id,
                         .type = Type::word,
                         .pattern = name,
                         .bits = static_cast<std::uint32_t>(std::max(count - 1, 0))});
}

Values Translator::built_in(std::uint32_t which) {
    const auto [across, down] = pass_.threads;
    const auto centre = [&](const char* name) { return code_.add(code_.to_real(id(name)), code_.real(0.5)); };
    const auto argument = [&](const char* name) { return code_.append({Op::argument, Type::word, name}); };
    switch (which) {
    case spv::BuiltInFragCoord:
        return {centre("x"), centre("y"), code_.real(0), code_.real(1)};
    case spv::BuiltInGlobalInvocationId:
        return {id("x"), id("y"), code_.word(0)};
    case spv::BuiltInLocalInvocationId:
        return {id("local_x", across), id("local_y", down), code_.word(0)};
    case spv::BuiltInLocalInvocationIndex:
        return {code_.add(code_.multiply(id("local_y", down), code_.word(across)), id("local_x", across))};
    case spv::BuiltInWorkgroupId:
        return {id("group_x"), id("group_y"), code_.word(0)};
    case spv::BuiltInNumWorkgroups:
        return {argument("groups_across"), argument("groups_down"), code_.word(1)};
    default:
        throw Refusal{"this gl_ variable is not supported"};
    }
}

Translator::Root& Translator::root(Id variable) {
    const auto [entry, is_new] = roots_.try_emplace(variable);
    Root& made = entry->second;
    if (!is_new)
        return made;

    const std::uint32_t space = module_[variable].operands[0];
    Id type = module_[module_[variable].type].operands[1];
    const int count = module_.count(type);
    const auto binding = module_.decoration(variable, spv::DecorationBinding);
    if (const auto which = module_.decoration(variable, spv::DecorationBuiltIn)) {
        made.fixed = built_in(*which);
    } else if (space == spv::StorageClassUniformConstant && binding <= pass_.textures.size() && count == 1) {
        made.fixed = {code_.word(binding.value_or(0))};
    } else if (space == spv::StorageClassPushConstant) {
        for (const Type number : module_.numbers(type))
            made.fixed.push_back(
                code_.append({Op::argument, number, fmt::format("value{}", made.fixed.size())}));
    } else if (space == spv::StorageClassWorkgroup) {
        while (module_[type].op == spv::OpTypeArray)
            type = module_[type].operands[0];
        made.variable = code_.add_variable({.kind = Variable::Kind::shared, .count = count});
        made.element_numbers = module_.count(type);
        made.elements = count / made.element_numbers;
    } else if (space == spv::StorageClassFunction || space == spv::StorageClassPrivate) {
        made.variable = code_.add_variable({.kind = Variable::Kind::array, .count = count});
    } else {
        throw Refusal{"a shader cannot declare inputs, outputs, uniforms or buffers of its own"};
    }
    return made;
}

Translator::Pointer Translator::pointer(Id id) {
    if (const auto known = pointers_.find(id); known != pointers_.end())
        return known->second;
    if (module_[id].op != spv::OpVariable)
        throw Refusal{"a pointer of this kind is not supported"};
    const Id type = module_[module_[id].type].operands[1];
    const bool is_shared = module_[id].operands[0] == spv::StorageClassWorkgroup;
    return {id, type, code_.word(0), code_.word(0), is_shared && module_[type].op == spv::OpTypeArray};
}

Translator::Pointer Translator::part_of(Pointer whole, Value index) {
    const std::uint32_t last = module_.length(whole.type) - 1;
    if (code_.highest(index) > last)
        index = code_.known(index) ? code_.word(last)
                                   : code_.formula(Type::word, "min({0}, {1})", {index, code_.word(last)});
    const bool is_struct = module_[whole.type].op == spv::OpTypeStruct;
    const Module::Part part = module_.part(whole.type, is_struct ? code_[index].bits : 0);
    const int count = module_.count(part.type);

    if (whole.at_elements)
        whole.element = code_.add(
            whole.element, code_.multiply(index, code_.word(count / root(whole.root).element_numbers)));
    else
        whole.number = code_.add(whole.number, is_struct ? code_.word(part.first)
                                                         : code_.multiply(index, code_.word(count)));
    whole.type = part.type;
    whole.at_elements = whole.at_elements && module_[part.type].op == spv::OpTypeArray;
    return whole;
}

Value Translator::address(const Pointer& place, int number) {
    const Root& variable = root(place.root);
    const int further = place.at_elements ? number / variable.element_numbers : 0;
    const Value within = code_.add(place.number, code_.word(number - further * variable.element_numbers));
    return code_.add(place.element,
                     code_.add(code_.multiply(within, code_.word(variable.elements)), code_.word(further)));
}

Values Translator::load(const Pointer& place) {
    const Root& from = root(place.root);
    Values numbers;
    for (const Type type : module_.numbers(place.type)) {
        const Value at = address(place, static_cast<int>(numbers.size()));
        if (from.variable < 0) {
            numbers.push_back(choose(from.fixed, at));
            continue;
        }
        const bool is_table = code_.variables[from.variable].kind == Variable::Kind::table;
        numbers.push_back(
            code_.reinterpret(type, code_.append({.op = is_table ? Op::formula : Op::load,
                                                  .type = Type::word,
                                                  .pattern = Code::variable_name(from.variable) + "[{0}]",
                                                  .operands = {at},
                                                  .memory = from.variable})));
    }
    return numbers;
}

void Translator::store(const Pointer& place, const Values& numbers) {
    int& variable = root(place.root).variable;
    if (variable < 0)
        throw Refusal{"a shader cannot write to this variable"};

    // glslang copies an array of constants to a variable wherever it is indexed.
    const auto is_constant = [&](Value number) { return code_.known(number).has_value(); };
    if (code_.variables[variable].kind != Variable::Kind::shared && module_.is_written_once(place.root) &&
        code_.variables[variable].count == std::ssize(numbers) && std::ranges::all_of(numbers, is_constant)) {
        Variable table{.kind = Variable::Kind::table, .count = code_.variables[variable].count};
        for (const Value number : numbers)
            table.words.push_back(code_[number].bits);
        const auto [entry, is_new] = tables_.try_emplace(table.words);
        variable = entry->second = is_new ? code_.add_variable(std::move(table)) : entry->second;
        return;
    }
    for (int i = 0; i < std::ssize(numbers); ++i)
        code_.append({.op = Op::store,
                      .pattern = Code::variable_name(variable) + "[{0}] = {1};",
                      .operands = {address(place, i), code_.reinterpret(Type::word, numbers[i])},
                      .memory = variable});
}

std::optional<Values> Translator::atomic(const Operation& operation) {
    static const std::map<spv::Op, std::string> calls{
        {spv::OpAtomicIAdd, "atomic_add(@ + {0}, {1})"},
        {spv::OpAtomicUMin, "atomic_min(@ + {0}, {1})"},
        {spv::OpAtomicUMax, "atomic_max(@ + {0}, {1})"},
        {spv::OpAtomicSMin, "atomic_min((SHARED int *)@ + {0}, (int){1})"},
        {spv::OpAtomicSMax, "atomic_max((SHARED int *)@ + {0}, (int){1})"},
        {spv::OpAtomicAnd, "atomic_and(@ + {0}, {1})"},
        {spv::OpAtomicOr, "atomic_or(@ + {0}, {1})"},
        {spv::OpAtomicXor, "atomic_xor(@ + {0}, {1})"},
        {spv::OpAtomicExchange, "atomic_xchg(@ + {0}, {1})"},
        {spv::OpAtomicCompareExchange, "atomic_cmpxchg(@ + {0}, {2}, {1})"}};
    const auto call = calls.find(operation.op);
    if (call == calls.end() || module_.numbers(operation.type)[0] != Type::word)
        return std::nullopt;
    const Pointer place = pointer(operation.operands[0]);
    Instruction instruction{Op::atomic, Type::word, call->second, {address(place, 0)}};
    instruction.memory = root(place.root).variable;
    instruction.pattern.replace(instruction.pattern.find('@'), 1, Code::variable_name(instruction.memory));
    for (const Id operand : operation.operands.last(operation.op == spv::OpAtomicCompareExchange ? 2 : 1))
        instruction.operands.push_back(get(operand)[0]);
    return Values{code_.append(std::move(instruction))};
}

} // namespace pixelmill::glsl
