#pragma once

#include "compiler/vectoriser/shapes.hpp"

namespace pixelmill::vectoriser {

/// Writes single instructions as OpenCL C: on scalars unless they are varying, and then on vectors of 16.
/// PM_MASK has all bits set in the lanes that are active. Integers are unsigned, so that no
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
    /// For any instruction that is not control flow, a phi, a constant or an access to memory.
    [[nodiscard]] std::string expression(Value value) const;

private:
    /// A faster form of a product with a constant float, or of a quotient by one, if there is any.
    [[nodiscard]] std::optional<std::string> by_constant(Value value) const;
    [[nodiscard]] std::string arithmetic(Value value) const;
    [[nodiscard]] std::string conversion(Value value) const;
    [[nodiscard]] std::string call(Value value) const;

    const Code& code_;
    const std::vector<Shape>& shapes_;
};

} // namespace pixelmill::vectoriser
