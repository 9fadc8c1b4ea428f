#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace pixelmill {

/// A colour look-up table in the .cube format of Adobe or of DaVinci Resolve.
struct CubeFile {
    static constexpr int max_curve_points = 65536;
    static constexpr int max_cube_points = 256;
    /// Room for the largest table with ten decimals.
    static constexpr std::size_t max_bytes = 768 << 20;

    using Triple = std::array<float, 3>;

    struct Table {
        int size = 0; ///< Points along each axis; 0 where the file lacks this table.
        Triple low{0, 0, 0};
        Triple high{1, 1, 1};
        std::vector<Triple> points; ///< In a cube, red changes fastest.
    };

    Table curves; ///< The 1D table. It comes first where there are both.
    Table cube;

    /// Throws UsageError, which gives `name` and the line.
    static CubeFile parse(std::string_view text, const std::string& name);
};

} // namespace pixelmill
