#pragma once

#include "compiler/vectoriser/code.hpp"

#include <optional>

namespace pixelmill::vectoriser {

std::int64_t signed_value(const Instruction& constant);
double float_value(const Instruction& constant);
std::uint64_t float_bits(double value, Format format);

/// The bits of an instruction's result, given its constant operands. Nothing if only the device can tell.
std::optional<std::uint64_t> fold(const Instruction& instruction,
                                  const std::vector<const Instruction*>& operands);

} // namespace pixelmill::vectoriser
