#pragma once

#include "compiler/vectoriser/shapes.hpp"

namespace pixelmill::vectoriser {

/// Writes single instructions as OpenCL C: on scalars unless they are varying, and then on vectors of 16.
/// The variable `mask` has all bits set in the lanes that are active. Integers are unsigned, so that no
/// lane's overflow is undefined. The functions named pm_* are in kernels/prelude/lane_*.cl.
class ValueWriter {
public:
    ValueWriter(const Code& code, const std::vector<Shape>& shapes) : code_(code), shapes_(shapes) {}

    [[nodiscard]] std::string type(Value value) const;
    /// The value as it is kept: a vector if it is varying, and otherwise the first lane.
    [[nodiscard]] std::string name(Value value) const;
    /// The value in all lanes.
    [[nodiscard]] std::string vector(Value value) const;
    /// `yes` in the lanes where `condition` holds, and `no` in the others.
    [[nodiscard]] static std::string blend(const std::string& condition, Format format,
                                           const std::string& yes, const std::string& no);
    /// For any instruction that is not control flow, a phi or a constant.
    [[nodiscard]] std::string statement(Value value) const;

private:
    [[nodiscard]] std::string expression(Value value) const;
    [[nodiscard]] std::string arithmetic(Value value) const;
    [[nodiscard]] std::string conversion(Value value) const;
    [[nodiscard]] std::string call(Value value) const;
    /// The arguments that tell pm_array_load or pm_array_store where to go.
    [[nodiscard]] std::string array_element(const Instruction& access) const;
    [[nodiscard]] std::string load(const Instruction& load) const;
    [[nodiscard]] std::string store(const Instruction& store) const;
    [[nodiscard]] std::string read_texel(const Instruction& read) const;
    [[nodiscard]] std::string write_texel(const Instruction& write) const;
    /// Completes a call with the operands from `first` on, their count and the mask.
    [[nodiscard]] std::string with_words(const Instruction& store, std::size_t first,
                                         const std::string& call_start) const;

    const Code& code_;
    const std::vector<Shape>& shapes_;
};

/// Whether an image access is to the pixel at the work item's own global id.
bool is_own_pixel(const Code& code, const Instruction& access);

} // namespace pixelmill::vectoriser
