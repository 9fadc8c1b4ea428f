#include "compiler/lane_kernel.hpp"

#include "core/error.hpp"
#include "core/json.hpp"

namespace pixelmill {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaneArgument, name, type, space, is_const, is_volatile, own_pixel_only,
                                   written, holds_only_sums)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaneKernel, arguments, required_group, code, function, cost,
                                   reads_across_rows, obstacle, line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaneKernels, kernels, obstacle)

std::string to_json_text(const LaneKernels& kernels) {
    return json_text(kernels);
}

LaneKernels parse_lane_kernels(const std::string& json) try {
    return nlohmann::json::parse(json).get<LaneKernels>();
} catch (const nlohmann::json::exception& error) {
    throw Error("the vectoriser's answer cannot be read: {}", error.what());
}

} // namespace pixelmill
