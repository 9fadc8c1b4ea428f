// Formats whose files hold all their data. The others, such as playlists, make libav open more files or URLs.
#pragma once

#include "av/libav.hpp"

namespace pixelmill {

/// Demuxers' names, with commas between them.
const char* self_contained_formats();

bool is_self_contained(const AVInputFormat& format);

} // namespace pixelmill
