// SPIR-V has blocks and jumps, and says where each `if`, loop and `switch` ends. That is enough to write them
// as C again, which the vectoriser needs. Two jumps have no statement in C: to the step of a loop, and from
// one case into the next. The blocks that they lead to are simply translated once more.
#include "compiler/glsl/translator.hpp"

#include <fmt/core.h>
#include <spirv-tools/libspirv.h>

#include <algorithm>

namespace pixelmill::glsl {

Code translate(const Module& module, const GlslPass& pass, unsigned needed) {
    for (std::set<Translator::PhiNumber> fractional;;)
        if (std::optional<Code> code = Translator(module, pass, needed, fractional).run())
            return std::move(*code);
}

Translator::Translator(const Module& module, const GlslPass& pass, unsigned needed,
                       std::set<PhiNumber>& fractional)
    : module_(module), pass_(pass), needed_(needed), fractional_(fractional) {}

std::optional<Code> Translator::run() && try {
    follow(0, module_.entry());
    return misjudged_ ? std::nullopt : std::optional(std::move(code_));
} catch (const Refusal& refusal) {
    throw Refusal{refusal.reason, line_};
}

void Translator::follow(Id from, Id to) {
    assign_phis(from, to);
    while (to != 0 && !leaves_to(to))
        to = run_construct(to);
}

bool Translator::leaves_to(Id target) {
    bool can_break = true;
    for (auto construct = constructs_.rbegin(); construct != constructs_.rend(); ++construct) {
        const bool is_selection = construct->kind == Construct::Kind::selection;
        if (construct->kind == Construct::Kind::loop && target == construct->header) {
            code_.statement("continue;");
            return true;
        }
        if (target == construct->merge) {
            if (is_selection ? construct != constructs_.rbegin() : !can_break)
                throw Refusal{"a jump out of two statements at once is not supported"};
            if (!is_selection)
                code_.statement("break;");
            return true;
        }
        can_break = can_break && is_selection;
    }
    return false;
}

Id Translator::run_construct(Id label) {
    const auto block = module_.block(label);
    if (block.size() < 2 || block[block.size() - 2].op != spv::OpLoopMerge)
        return run_block(label);

    const Id merge = block[block.size() - 2].operands[0];
    constructs_.push_back({Construct::Kind::loop, label, merge});
    code_.open("for (;;)");
    for (Id next = run_block(label); next != 0 && !leaves_to(next);)
        next = run_construct(next);
    code_.close();
    constructs_.pop_back();
    return merge;
}

Id Translator::run_block(Id label) {
    const auto block = module_.block(label);
    Id merge = 0;
    for (const Operation& operation : block.first(block.size() - 1)) {
        if (operation.op == spv::OpSelectionMerge)
            merge = operation.operands[0];
        else if (operation.op != spv::OpLoopMerge)
            run_operation(operation);
    }

    const Operation& last = block.back();
    line_ = last.line;
    const bool has_cases = last.op == spv::OpSwitch;
    if (merge != 0)
        constructs_.push_back(
            {has_cases ? Construct::Kind::cases : Construct::Kind::selection, label, merge});
    switch (last.op) {
    case spv::OpBranch:
        assign_phis(label, last.operands[0]);
        return last.operands[0];
    case spv::OpBranchConditional:
        code_.open("if ({0})", get(last.operands[0]));
        follow(label, last.operands[1]);
        code_.close();
        code_.open("else");
        follow(label, last.operands[2]);
        code_.close();
        break;
    case spv::OpSwitch:
        run_cases(label, last);
        break;
    case spv::OpReturn:
    case spv::OpUnreachable:
        if (code_.scope() != 0)
            code_.statement("return;");
        break;
    default:
        throw Refusal{"discard is not supported"};
    }
    if (merge != 0)
        constructs_.pop_back();
    return merge;
}

void Translator::run_cases(Id label, const Operation& selection) {
    std::map<Id, std::string> cases{{selection.operands[1], "default:"}};
    for (std::size_t i = 2; i < selection.operands.size(); i += 2)
        if (selection.operands[i + 1] != selection.operands[1])
            cases[selection.operands[i + 1]] += fmt::format("case {}u: ", selection.operands[i]);
    code_.open("switch ({0})", get(selection.operands[0]));
    for (const auto& [target, labels] : cases) {
        code_.open(labels);
        follow(label, target);
        code_.close();
    }
    code_.close();
}

int Translator::phi_variable(const Operation& phi, int number) {
    const auto [entry, is_new] = phis_.try_emplace({phi.result, number});
    if (const Type type = module_.numbers(phi.type)[number]; is_new)
        entry->second = code_.add_variable(
            {.type = type, .whole = type == Type::real && !fractional_.contains(entry->first)});
    return entry->second;
}

void Translator::assign_phis(Id from, Id to) {
    for (const Operation& phi : module_.block(to)) {
        if (phi.op != spv::OpPhi)
            break;
        // Its operands are pairs of a value and a block.
        const Values numbers = get(*(std::ranges::find(phi.operands, from) - 1));
        for (int number = 0; number < std::ssize(numbers); ++number) {
            const int variable = phi_variable(phi, number);
            if (code_.variables[variable].whole && !positions_.is_whole(numbers[number])) {
                code_.variables[variable].whole = false;
                fractional_.emplace(phi.result, number);
                misjudged_ |= read_phis_.contains(variable);
            }
            code_.append({.op = Op::store,
                          .pattern = Code::variable_name(variable) + " = {0};",
                          .operands = {numbers[number]},
                          .memory = variable});
        }
    }
}

void Translator::run_operation(const Operation& operation) {
    line_ = operation.line;
    if (run_memory(operation))
        return;
    std::optional<Values> result;
    if (operation.op == spv::OpPhi) {
        result.emplace();
        for (const Type type : module_.numbers(operation.type)) {
            const int variable = phi_variable(operation, static_cast<int>(result->size()));
            read_phis_.insert(variable);
            result->push_back(code_.append({.op = Op::load,
                                            .type = type,
                                            .pattern = Code::variable_name(variable),
                                            .memory = variable}));
        }
    } else if (operation.op == spv::OpLoad) {
        result = load(pointer(operation.operands[0]));
    }
    for (const auto group :
         {&Translator::composite, &Translator::arithmetic, &Translator::matrix_product, &Translator::library,
          &Translator::texture, &Translator::atomic, &Translator::constant})
        if (!result)
            result = (this->*group)(operation);
    if (!result)
        throw Refusal{fmt::format("the operation {} is not supported", spvOpcodeString(operation.op))};
    const bool repeated = definitions_.contains(operation.result);
    definitions_[operation.result] = {std::move(*result), code_.scope(), repeated};
}

const Values& Translator::get(Id id) {
    if (!definitions_.contains(id)) {
        std::optional<Values> numbers = constant(module_[id]);
        if (!numbers)
            throw Refusal{"a constant or pointer of this kind is not supported"};
        definitions_[id].numbers = std::move(*numbers);
    }
    const Definition& definition = definitions_.at(id);
    if (definition.repeated && code_.has_ended(definition.scope, code_.size()))
        throw Refusal{"using a value from a loop's condition or a shared case here is not supported"};
    return definition.numbers;
}

} // namespace pixelmill::glsl
