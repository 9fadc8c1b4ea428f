#pragma once

#include "filter/parse/number_type.hpp"

namespace pixelmill {

/// What a shader's `//!FORMAT` line names, such as rgba16f.
class TexelFormat {
public:
    /// Throws UsageError.
    explicit TexelFormat(std::string_view name);

    [[nodiscard]] int components() const { return components_; }
    /// Turns the hexadecimal digits of so many texels into floats. Throws UsageError.
    [[nodiscard]] Bytes decode(std::string_view digits, std::size_t texels) const;

private:
    enum class Coding { unsigned_fraction, signed_fraction, half, single };

    int components_ = 0;
    int bytes_ = 0; ///< Of a component.
    Coding coding_ = Coding::single;
};

} // namespace pixelmill
