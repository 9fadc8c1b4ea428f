#pragma once

#include "core/subtitles.hpp"

namespace pixelmill {

/// The SubtitleLoader for sources that are no file. The subtitles' times stay as they are.
std::shared_ptr<const Subtitles> load_subtitles(const SubtitleChoice& choice);

struct ContainerInfo;

/// The SubtitleLoader for an input, which may have tracks of its own and may be read from the middle. It
/// reads each track once, however many segments ask for it.
SubtitleLoader subtitle_loader_for(const ContainerInfo& input);

} // namespace pixelmill
