#pragma once

#include "daemon/commands/command.hpp"

namespace pixelmill {

Command add_serve_command(CLI::App& app);

} // namespace pixelmill
