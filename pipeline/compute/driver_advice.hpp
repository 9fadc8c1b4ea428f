#pragma once

#include "compute/device_info.hpp"

#include <filesystem>

namespace pixelmill {

/// Sentences that say why devices are missing from `found`, and what to install or change.
/// `pci_devices` is where the kernel lists the machine's PCI devices.
std::vector<std::string> driver_advice(const std::vector<DeviceInfo>& found,
                                       const std::filesystem::path& pci_devices = "/sys/bus/pci/devices");

} // namespace pixelmill
