// HDR metadata in the forms that libav and its encoders use.
#pragma once

#include "core/colour.hpp"

#include <string>
#include <string_view>

namespace pixelmill {

// From and to the bytes of side data, which are alike for frames and streams. Empty bytes hold nothing.
std::optional<MasteringDisplay> read_mastering_display(std::string_view bytes);
std::optional<LightLevel> read_light_level(std::string_view bytes);
std::string side_data_bytes(const MasteringDisplay& display);
std::string side_data_bytes(const LightLevel& level);

/// Entries for x265-params, each with a colon before it.
std::string x265_hdr_parameters(const Colour& colour);

} // namespace pixelmill
