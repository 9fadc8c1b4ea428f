// What an output takes over from its input's descriptions.
#pragma once

#include "av/container_info.hpp"

namespace pixelmill {

/// Without the tags that describe the old container or bitstream.
Tags lasting_tags(Tags tags);

/// A newly encoded track with the title, language and disposition of its original.
Track described_like(Track encoded, const Track& original);

/// Whether MP4's fixed set of tags lacks one of these.
bool needs_free_form_tags(const Tags& tags);

/// Cover art as the container holds it, if it can.
std::optional<Track> cover_in(const AVOutputFormat& container, const Track& cover);

} // namespace pixelmill
