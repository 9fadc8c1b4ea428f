// Tells the camera's motion from that of things in front of it.
#pragma once

#include <complex>
#include <optional>
#include <vector>

namespace pixelmill {

/// x + iy, in square pixels from the picture's centre.
using PlanePoint = std::complex<double>;

/// A turn and a zoom about the centre, and then a shift.
struct Similarity {
    PlanePoint factor = 1;
    PlanePoint shift = 0;

    PlanePoint operator()(PlanePoint point) const { return factor * point + shift; }
    /// Applies `first`, and then this one.
    [[nodiscard]] Similarity after(const Similarity& first) const {
        return {factor * first.factor, (*this)(first.shift)};
    }
    [[nodiscard]] Similarity inverse() const { return {1.0 / factor, -shift / factor}; }
};

/// Where a block of a frame was in the frame before.
struct BlockMatch {
    PlanePoint now;
    PlanePoint before;
    double texture = 0;  ///< The sum of its squared gradients, in the direction in which that is least.
    double mismatch = 0; ///< The mean squared difference that is left, in levels.
};

/// The motion that most blocks agree on, from a frame to the one before. Nothing if too few do, as at a cut.
std::optional<Similarity> camera_motion(const std::vector<BlockMatch>& matches);

} // namespace pixelmill
