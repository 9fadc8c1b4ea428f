#include "compute/device_info.hpp"

#include "compute/driver_advice.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <tuple>

namespace pixelmill {
namespace {

/// Higher is better: a GPU before a CPU, a discrete GPU before an integrated one, and then the one with more
/// compute units. An emulated GPU comes last.
auto rank(const DeviceInfo& device) {
    return std::tuple(!device.emulates_gpu(), -static_cast<int>(device.type), !device.shares_host_memory,
                      device.compute_units);
}

bool matches(const DeviceInfo& device, std::size_t number, const std::string& wanted) {
    if (wanted == "auto")
        return true;
    if (wanted == "gpu" || wanted == "cpu")
        return device.type == (wanted == "gpu" ? DeviceInfo::Type::gpu : DeviceInfo::Type::cpu);
    // A number of 100 or more is taken as part of a name, as in "4090".
    if (const auto index = parse_number(wanted); index && *index < 100)
        return *index == static_cast<double>(number);
    return strcasestr((device.platform + " " + device.name).c_str(), wanted.c_str()) != nullptr;
}

std::string label(const DeviceInfo& device, std::size_t number) {
    return fmt::format("{} ({}, {}{}{})", number, device.name, device.type_name(),
                       device.usable() ? "" : ", not usable: ", device.why_unusable);
}

} // namespace

std::size_t choose_device(const std::vector<DeviceInfo>& devices, const std::string& wanted) {
    if (devices.empty())
        throw Error("there is no OpenCL device. {}", fmt::join(driver_advice(devices), " "));

    std::vector<std::size_t> matching;
    std::vector<std::string> labels;
    for (std::size_t i = 0; i < devices.size(); ++i) {
        labels.push_back(label(devices[i], i));
        if (matches(devices[i], i, wanted))
            matching.push_back(i);
    }
    std::ranges::stable_sort(matching, std::greater(), [&](std::size_t i) { return rank(devices[i]); });
    const auto best = std::ranges::find_if(matching, [&](std::size_t i) { return devices[i].usable(); });
    if (best != matching.end()) {
        for (const std::size_t i : std::span(matching.begin(), best))
            spdlog::warn("passing over the device {}: {}", devices[i].name, devices[i].why_unusable);
        return *best;
    }

    const auto message = fmt::format("no usable OpenCL device matches '{}'. There is: {}. {}", wanted,
                                     fmt::join(labels, ", "), fmt::join(driver_advice(devices), " "));
    if (wanted == "auto" || wanted == "gpu" || wanted == "cpu")
        throw Error("{}", trimmed(message));
    throw UsageError("{}", trimmed(message));
}

} // namespace pixelmill
