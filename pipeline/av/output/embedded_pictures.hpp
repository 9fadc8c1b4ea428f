#pragma once

#include "av/container_info.hpp"

namespace pixelmill {

/// `input` without anything that can be a picture, for an output behind a mask: a thumbnail would show what
/// the mask hides. Names and types cannot be trusted, so only what is known to be something else stays:
/// audio, text subtitles, fonts, timecodes, and tags and files that read as short text. What goes is named in
/// warnings for `name`.
ContainerInfo without_pictures(ContainerInfo input, const std::string& name);

/// The same for the audio track of a live stream, which may get a mask at any time. Null if it must be left
/// out.
std::shared_ptr<const Track> without_pictures(Track audio);

} // namespace pixelmill
