#include "compute/device_info.hpp"

#include "compute/driver_advice.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

#include <fmt/ranges.h>

#include <cstring>
#include <optional>
#include <tuple>

namespace pixelmill {
namespace {

/// A GPU beats a CPU, one with memory of its own beats an integrated one, and then the larger wins.
auto rank(const DeviceInfo& device) {
    return std::tuple(-static_cast<int>(device.type), !device.shares_host_memory, device.compute_units);
}

bool matches(const DeviceInfo& device, std::size_t number, const std::string& wanted) {
    if (wanted == "auto")
        return true;
    if (wanted == "gpu" || wanted == "cpu")
        return device.type == (wanted == "gpu" ? DeviceInfo::Type::gpu : DeviceInfo::Type::cpu);
    // Larger numbers are parts of names, as in "4090".
    if (const auto index = parse_number(wanted); index && *index < 100)
        return *index == static_cast<double>(number);
    return strcasestr((device.platform + " " + device.name).c_str(), wanted.c_str()) != nullptr;
}

} // namespace

std::size_t choose_device(const std::vector<DeviceInfo>& devices, const std::string& wanted) {
    if (devices.empty())
        throw Error("there is no OpenCL device. {}", fmt::join(driver_advice(devices), " "));

    std::optional<std::size_t> best;
    std::vector<std::string> names;
    for (std::size_t i = 0; i < devices.size(); ++i) {
        names.push_back(fmt::format("{} ({}, {})", i, devices[i].name, devices[i].type_name()));
        if (matches(devices[i], i, wanted) && (!best || rank(devices[i]) > rank(devices[*best])))
            best = i;
    }
    if (best)
        return *best;

    const auto message = fmt::format("no OpenCL device matches '{}'. There is: {}. {}", wanted,
                                     fmt::join(names, ", "), fmt::join(driver_advice(devices), " "));
    if (wanted == "gpu" || wanted == "cpu")
        throw Error("{}", trimmed(message));
    throw UsageError("{}", trimmed(message));
}

} // namespace pixelmill
