#pragma once

#include "compute/device_choice.hpp"
#include "core/text.hpp"

#include <CLI/App.hpp>

namespace pixelmill {

/// Declares --device and --storage.
inline void add_device_options(CLI::App& command, DeviceChoice& choice) {
    command
        .add_option("--device", choice.device, "auto, gpu, cpu, or a number or name from `pixelmill devices`")
        ->type_name("DEVICE");
    command
        .add_option_function<std::string>(
            "--storage",
            [&choice](const std::string& name) {
                choice.storage = named<StorageChoice>(storage_names, name);
            },
            "How pictures lie on the device")
        ->check(CLI::IsMember(storage_names))
        ->option_text("auto|image|buffer");
}

} // namespace pixelmill
