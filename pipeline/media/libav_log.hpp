#pragma once

namespace pixelmill {

/// Sends libav's messages to spdlog. Call it once, before any other media function.
void route_libav_log();

} // namespace pixelmill
