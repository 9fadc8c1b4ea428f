#pragma once

#include "filter/check/inspection.hpp"
#include "filter/engine.hpp"
#include "filter/filter.hpp"

#include <map>

namespace pixelmill {

/// The filters that a text stands for, with some values changed. The text may also be the source code of a
/// filter. Throws UsageError.
Chain filters_from(const std::string& text, const Filter::Values& values);

/// A chain whose values may differ for each frame. For one thread.
///
/// A user's kernel is tried with its first values, and again when any but a float is new. A trial takes far
/// longer than a frame, and it is counts, sizes and defines that decide which memory a kernel touches.
class AdjustableChain {
public:
    AdjustableChain(const Engine& engine, Chain chain) : engine_(engine), chain_(std::move(chain)) {}

    /// The chain, ready to be planned. Each value goes to all filters that have a parameter of its name.
    /// Throws UsageError.
    Chain with(const Filter::Values& values);

private:
    void validate(std::size_t position, const Filter& filter);

    const Engine& engine_;
    const Chain chain_;
    std::map<std::pair<std::size_t, Filter::Values>, Findings> tried_;
};

} // namespace pixelmill
