// Finds how values and control flow differ between the 16 neighbouring work items that share a vector.
#pragma once

#include "compiler/vectoriser/code.hpp"

#include <optional>

namespace pixelmill::vectoriser {

struct Shape {
    /// Otherwise each lane holds `stride` more than the one before it, modulo 2^32, and only the first is
    /// computed. For a block or a branch: lanes may take different ways through it, so it needs masks.
    bool varying = false;
    std::int32_t stride = 0;
    /// Whether it depends on varying data in memory, so that it is unlikely to be a run of neighbours.
    bool from_data = false;
    /// The stride that it has in most vectors, such as 1 for a column that is clamped to the picture. For a
    /// varying value this is only a guess, which the code must test.
    std::optional<std::int32_t> likely_stride;

    [[nodiscard]] bool uniform() const { return !varying && stride == 0; }
    bool operator==(const Shape&) const = default;
};

/// One for each instruction. A shape holds for the lanes that are active where the value is used.
std::vector<Shape> find_shapes(const Code& code);

} // namespace pixelmill::vectoriser
