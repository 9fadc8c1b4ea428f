#include "filter/host/preparation.hpp"

#include <cmath>

namespace pixelmill {

/// `weights`: those of the centre and of one side of a Gaussian of the filter's `sigma`.
void host::gaussian(const Filter& filter, const Setting& /*setting*/, Preparation& preparation) {
    const double sigma = filter.number("sigma");
    // Three sigmas leave out 0.3% of the weight. Tap i stands for the width from i - 0.5 to i + 0.5.
    const int radius = static_cast<int>(std::ceil(3 * sigma - 0.5));

    Numbers weights{1};
    double total = 1;
    for (int i = 1; i <= radius; ++i)
        total += 2 * weights.emplace_back(std::exp(-0.5 * i * i / (sigma * sigma)));
    for (double& weight : weights)
        weight /= total;
    preparation.values["weights"] = std::move(weights);
}

} // namespace pixelmill
