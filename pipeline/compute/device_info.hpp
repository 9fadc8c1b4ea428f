#pragma once

#include "core/pixel_format.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace pixelmill {

struct DeviceInfo {
    enum class Type { gpu, accelerator, cpu };

    std::string platform;
    std::string name;
    std::string driver;
    Type type = Type::cpu;
    bool shares_host_memory = false;
    unsigned compute_units = 0;
    std::uint64_t memory_bytes = 0;
    std::uint64_t max_buffer_bytes = 0;
    std::uint64_t local_memory_bytes = 0;
    std::size_t max_work_group = 0;
    std::vector<std::size_t> max_work_items;
    bool images = false;
    Size max_image;
    std::string why_unusable; ///< Empty if the device can run Pixelmill's code.

    [[nodiscard]] bool usable() const { return why_unusable.empty(); }
    /// Whether this is Mesa's llvmpipe, which runs code on the CPU by way of a graphics card's compiler. It
    /// must get the code for a GPU, since it cannot translate the vector code for a CPU.
    [[nodiscard]] bool emulates_gpu() const { return type == Type::cpu && name.starts_with("llvmpipe"); }
    [[nodiscard]] std::string_view type_name() const {
        return type == Type::gpu ? "GPU" : type == Type::cpu ? "CPU" : "accelerator";
    }
};

/// Every device that is available and has a compiler. A device's position is its number.
std::vector<DeviceInfo> list_devices();

/// The position of the best usable device that `wanted` names (see DeviceChoice). Warns if it passes over a
/// better one that is not usable. Throws if there is none.
std::size_t choose_device(const std::vector<DeviceInfo>& devices, const std::string& wanted);

} // namespace pixelmill
