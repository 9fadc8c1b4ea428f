#include "compute/driver_advice.hpp"

#include "compute/disk_cache.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>

namespace pixelmill {
namespace {

namespace fs = std::filesystem;

struct GpuVendor {
    std::string_view pci_id;
    std::string_view name;
    std::string_view remedy;
};

// Without RUSTICL_ENABLE, Mesa's package offers only Clover, which lacks OpenCL C 1.2.
constexpr std::array gpu_vendors{
    GpuVendor{"0x10de", "NVIDIA", "Install nvidia-opencl-icd and nvidia-modprobe"},
    GpuVendor{"0x1002", "AMD",
              "Install ROCm's driver, rocm-opencl-icd, or else install mesa-opencl-icd 23.1 or later and set "
              "RUSTICL_ENABLE=radeonsi"},
    GpuVendor{"0x8086", "Intel", "Install intel-opencl-icd"}};

std::string first_word_of(const fs::path& file) {
    std::string word;
    std::ifstream(file) >> word;
    return word;
}

bool has_gpu_of(const GpuVendor& vendor, const fs::path& pci_devices) {
    constexpr std::string_view display_class = "0x03";
    std::error_code unreadable;
    return std::any_of(fs::directory_iterator(pci_devices, unreadable), {}, [&](const fs::path& device) {
        return first_word_of(device / "class").starts_with(display_class) &&
               first_word_of(device / "vendor") == vendor.pci_id;
    });
}

bool can_write_under(fs::path folder) {
    std::error_code absent;
    folder = absolute(folder, absent);
    while (!exists(folder, absent) && folder.has_relative_path())
        folder = folder.parent_path();
    return is_directory(folder, absent) && access(folder.c_str(), W_OK | X_OK) == 0 &&
           space(folder, absent).available > 0;
}

std::string why_no_device() {
    const char* vendors_override = std::getenv("OCL_ICD_VENDORS");
    const fs::path vendors = vendors_override ? vendors_override : "/etc/OpenCL/vendors";
    if (std::error_code absent; fs::is_empty(vendors, absent) || absent)
        return fmt::format("No OpenCL driver is registered in {}. Install pocl-opencl-icd to run on the CPU.",
                           vendors.string());

    const char* pocl_override = std::getenv("POCL_CACHE_DIR");
    const fs::path pocl_cache = pocl_override ? fs::path(pocl_override) : user_cache_folder() / "pocl";
    if (!can_write_under(pocl_cache))
        return fmt::format("PoCL offers no device when it cannot write its cache folder, {}. Make that "
                           "writable, or set XDG_CACHE_HOME to a folder that is.",
                           pocl_cache.string());
    return fmt::format("The drivers registered in {} offer none. Install pocl-opencl-icd to run on the CPU.",
                       vendors.string());
}

} // namespace

std::vector<std::string> driver_advice(const std::vector<DeviceInfo>& found, const fs::path& pci_devices) {
    std::vector<std::string> advice;
    if (found.empty())
        advice.push_back(why_no_device());
    else if (std::ranges::none_of(found, &DeviceInfo::usable))
        advice.emplace_back("Install pocl-opencl-icd to run on the CPU.");
    for (const GpuVendor& vendor : gpu_vendors) {
        const bool served = std::ranges::any_of(found, [&](const DeviceInfo& device) {
            return device.type == DeviceInfo::Type::gpu && device.usable() &&
                   (device.platform + device.name).find(vendor.name) != std::string::npos;
        });
        if (!served && has_gpu_of(vendor, pci_devices))
            advice.push_back(
                fmt::format("This machine has an {} GPU, but no usable OpenCL device for it. {}. "
                            "Run as a member of the video and render groups.",
                            vendor.name, vendor.remedy));
    }
    return advice;
}

} // namespace pixelmill
