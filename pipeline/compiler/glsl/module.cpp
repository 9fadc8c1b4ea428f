#include "compiler/glsl/module.hpp"

#include "compiler/glsl/refusal.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pixelmill::glsl {

Module::Module(std::vector<std::uint32_t> words) : words_(std::move(words)), definitions_(words_.at(3)) {
    constexpr std::size_t header_words = 5;
    int line = 0;
    for (std::span rest = std::span(words_).subspan(header_words); !rest.empty();) {
        const std::size_t length = rest[0] >> spv::WordCountShift;
        Operation operation{.op = static_cast<spv::Op>(rest[0] & spv::OpCodeMask), .line = line};
        bool has_result = false;
        bool has_type = false;
        spv::HasResultAndType(operation.op, &has_result, &has_type);
        std::size_t next = 1;
        operation.type = has_type ? rest[next++] : 0;
        operation.result = has_result ? rest[next++] : 0;
        const auto operands = operation.operands = rest.subspan(next, length - next);
        rest = rest.subspan(length);

        if (operation.op == spv::OpLine || operation.op == spv::OpNoLine) {
            line = operands.empty() ? line : static_cast<int>(operands[1]);
            continue;
        }
        if (operation.op == spv::OpDecorate && operands.size() > 2)
            decorations_[{operands[0], operands[1]}] = operands[2];
        if (operation.op == spv::OpLabel && entry_ == 0)
            entry_ = operation.result;
        if (operation.op == spv::OpVariable && operands.size() > 1)
            ++writes_[operation.result];
        if (operation.op == spv::OpStore) {
            Id pointer = operands[0];
            while ((*this)[pointer].op == spv::OpAccessChain)
                pointer = (*this)[pointer].operands[0];
            ++writes_[pointer];
        }
        definitions_.at(operation.result) = operations_.size();
        operations_.push_back(operation);
    }
}

std::span<const Operation> Module::block(Id label) const {
    const auto first = operations_.begin() + static_cast<std::ptrdiff_t>(definitions_.at(label)) + 1;
    return {first, std::find_if(first, operations_.end(), [](const Operation& next) {
                return next.op == spv::OpLabel || next.op == spv::OpFunctionEnd;
            })};
}

std::optional<std::uint32_t> Module::decoration(Id id, spv::Decoration kind) const {
    const auto found = decorations_.find({id, kind});
    return found == decorations_.end() ? std::nullopt : std::optional(found->second);
}

bool Module::is_written_once(Id variable) const {
    return writes_.contains(variable) && writes_.at(variable) == 1;
}

const std::vector<Type>& Module::numbers(Id type) const {
    constexpr std::size_t most_numbers = 1 << 16;
    if (const auto known = numbers_.find(type); known != numbers_.end())
        return known->second;

    const Operation& definition = (*this)[type];
    std::vector<Type> all;
    switch (definition.op) {
    case spv::OpTypeFloat: // Halves are worked out as floats.
        if (definition.operands[0] > 32)
            throw Refusal{"doubles are not supported"};
        all = {Type::real};
        break;
    case spv::OpTypeInt:
        if (definition.operands[0] != 32)
            throw Refusal{fmt::format("integers of {} bits are not supported", definition.operands[0])};
        [[fallthrough]];
    case spv::OpTypeBool:
    case spv::OpTypeImage: // A texture is the number of its binding.
    case spv::OpTypeSampledImage:
        all = {Type::word};
        break;
    case spv::OpTypeVector:
    case spv::OpTypeMatrix:
    case spv::OpTypeArray:
    case spv::OpTypeStruct:
        for (int index = 0; index < length(type); ++index) {
            const auto& member = numbers(definition.operands[definition.op == spv::OpTypeStruct ? index : 0]);
            all.insert(all.end(), member.begin(), member.end());
            if (all.size() > most_numbers)
                throw Refusal{fmt::format("a variable may hold at most {} numbers", most_numbers)};
        }
        break;
    default:
        throw Refusal{"the type of this value is not supported"};
    }
    return numbers_[type] = std::move(all);
}

int Module::length(Id type) const {
    const Operation& definition = (*this)[type];
    return static_cast<int>(definition.op == spv::OpTypeStruct  ? definition.operands.size()
                            : definition.op == spv::OpTypeArray ? (*this)[definition.operands[1]].operands[0]
                                                                : definition.operands[1]);
}

Module::Part Module::part(Id type, std::uint32_t index) const {
    const Operation& definition = (*this)[type];
    if (definition.op != spv::OpTypeStruct)
        return {definition.operands[0], static_cast<int>(index) * count(definition.operands[0])};
    Part member{definition.operands[index]};
    for (const Id earlier : definition.operands.first(index))
        member.first += count(earlier);
    return member;
}

Module::Part Module::part(Id type, std::span<const std::uint32_t> path) const {
    Part found{type};
    for (const std::uint32_t index : path) {
        const Part inner = part(found.type, index);
        found = {inner.type, found.first + inner.first};
    }
    return found;
}

} // namespace pixelmill::glsl
