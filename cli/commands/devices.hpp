#pragma once

#include "cli/commands/command.hpp"

namespace pixelmill {

Command add_devices_command(CLI::App& app);

} // namespace pixelmill
