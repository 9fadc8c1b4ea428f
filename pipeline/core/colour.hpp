#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

namespace pixelmill {

// The values are the code points of ITU-T H.273, which libav* uses too. Unnamed ones pass through.
enum class Matrix {
    rgb = 0,
    bt709 = 1,
    fcc = 4,
    bt470bg = 5,
    bt601 = 6,
    smpte240 = 7,
    ycgco = 8,
    bt2020 = 9
};
enum class Transfer { bt709 = 1, unspecified = 2, srgb = 13, pq = 16, hlg = 18 };
enum class Primaries { bt709 = 1, unspecified = 2, bt2020 = 9, p3 = 12 };

/// SMPTE ST 2086: the display that HDR video was graded on.
struct MasteringDisplay {
    std::array<std::array<double, 2>, 3> primaries{}; ///< CIE x and y of red, green and blue.
    std::array<double, 2> white{};
    double min_nits = 0;
    double max_nits = 0;
    bool operator==(const MasteringDisplay&) const = default;
};

struct LightLevel {
    unsigned brightest_nits = 0; ///< MaxCLL
    unsigned average_nits = 0;   ///< MaxFALL
    bool operator==(const LightLevel&) const = default;
};

/// What sample values mean. A source always sets `matrix` and `full_range`, and guesses them for untagged
/// video.
struct Colour {
    Matrix matrix = Matrix::rgb;
    bool full_range = true;
    Transfer transfer = Transfer::unspecified;
    Primaries primaries = Primaries::unspecified;
    std::optional<MasteringDisplay> mastering;
    std::optional<LightLevel> light_level;
    std::shared_ptr<const std::string> icc_profile; ///< Filters do not apply it.

    [[nodiscard]] bool hdr() const { return transfer == Transfer::pq || transfer == Transfer::hlg; }

    /// This description after the `tonemap` filter.
    [[nodiscard]] Colour tone_mapped() const {
        if (!hdr())
            return *this;
        return {.matrix = matrix == Matrix::rgb ? Matrix::rgb : Matrix::bt709,
                .full_range = full_range,
                .transfer = Transfer::bt709,
                .primaries = Primaries::bt709};
    }

    bool operator==(const Colour&) const = default;
};

} // namespace pixelmill
