#pragma once

#include "compiler/vectoriser/value_writer.hpp"

#include <set>

namespace pixelmill::vectoriser {

/// Writes accesses to memory, each as the fastest function of kernels/prelude/lane_*.cl that the shape of its
/// address allows.
class AccessWriter {
public:
    AccessWriter(const Code& code, const std::vector<Shape>& shapes);

    /// `scopes` are the blocks, loops and branches that it is in, from the outside in.
    [[nodiscard]] std::string statement(Value value, const std::vector<Value>& scopes);

private:
    [[nodiscard]] std::string load(const Instruction& load) const;
    [[nodiscard]] std::string load_pixel(const Instruction& load) const;
    [[nodiscard]] std::string store(const Instruction& store) const;
    /// The arguments that tell pm_array_load or pm_array_store where to go.
    [[nodiscard]] std::string array_element(const Instruction& access) const;
    [[nodiscard]] std::string array_store(const Instruction& store, const std::vector<Value>& scopes) const;
    [[nodiscard]] std::string read_texel(const Instruction& read, const std::vector<Value>& scopes) const;
    /// Empty unless it is the first run that is read from its row.
    [[nodiscard]] std::string prefetch(const Instruction& read);
    [[nodiscard]] std::string write_texel(const Instruction& write) const;
    [[nodiscard]] std::string atomic(Value value) const;
    /// A scalar if it is uniform, and otherwise a vector.
    [[nodiscard]] std::string narrowest(Value value) const;
    /// Completes a call with the operands from `first` on, their count and the mask.
    [[nodiscard]] std::string with_words(const Instruction& store, std::size_t first,
                                         const std::string& call_start) const;

    const Code& code_;
    const std::vector<Shape>& shapes_;
    const ValueWriter values_;
    const std::vector<bool> is_operand_;
    std::vector<bool> is_sums_; ///< For each memory.
    std::set<std::pair<int, Value>> prefetched_rows_;
};

/// Whether an image access is to the pixel at the work item's own global id.
bool is_own_pixel(const Code& code, const Instruction& access);

/// Whether the code adds to this memory atomically, and neither looks at the results nor accesses it
/// otherwise.
bool holds_only_sums(const Code& code, const std::string& memory);

} // namespace pixelmill::vectoriser
