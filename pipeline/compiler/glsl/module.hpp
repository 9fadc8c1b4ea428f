// A SPIR-V module, indexed for look-up. The specification is at registry.khronos.org/SPIR-V.
#pragma once

#include "compiler/glsl/code.hpp"

#include <spirv/unified1/spirv.hpp>

#include <span>

namespace pixelmill::glsl {

using Id = std::uint32_t;

/// An instruction of SPIR-V.
struct Operation {
    spv::Op op = spv::OpNop;
    Id type = 0;
    Id result = 0;
    std::span<const std::uint32_t> operands; ///< The words after those two.
    int line = 0;
};

class Module {
public:
    explicit Module(std::vector<std::uint32_t> words);
    Module(const Module&) = delete;
    Module& operator=(const Module&) = delete;

    /// The operation that defines it.
    [[nodiscard]] const Operation& operator[](Id id) const { return operations_[definitions_.at(id)]; }
    /// The label of the function's first block.
    [[nodiscard]] Id entry() const { return entry_; }
    /// The operations after a label, up to and with the one that ends the block.
    [[nodiscard]] std::span<const Operation> block(Id label) const;
    [[nodiscard]] std::optional<std::uint32_t> decoration(Id id, spv::Decoration kind) const;
    /// Whether one operation alone writes to this variable.
    [[nodiscard]] bool is_written_once(Id variable) const;

    // Types.

    /// Those of its numbers, in order. A matrix goes column by column. Throws Refusal.
    [[nodiscard]] const std::vector<Type>& numbers(Id type) const;
    [[nodiscard]] int count(Id type) const { return static_cast<int>(numbers(type).size()); }
    /// How many members, elements, columns or components it has.
    [[nodiscard]] int length(Id type) const;

    struct Part {
        Id type = 0;
        int first = 0; ///< Among the numbers of the whole.
    };
    /// The part that a path of indices leads to.
    [[nodiscard]] Part part(Id type, std::span<const std::uint32_t> path) const;
    [[nodiscard]] Part part(Id type, std::uint32_t index) const;

private:
    std::vector<std::uint32_t> words_;
    std::vector<Operation> operations_;
    std::vector<std::size_t> definitions_;
    std::map<std::pair<Id, std::uint32_t>, std::uint32_t> decorations_;
    std::map<Id, int> writes_;
    Id entry_ = 0;
    mutable std::map<Id, std::vector<Type>> numbers_;
};

} // namespace pixelmill::glsl
