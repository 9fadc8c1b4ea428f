// Which of an input's tags, cover art and attachments are copied to an output.
#pragma once

#include "av/container_info.hpp"

namespace pixelmill {

/// Without the tags that describe the old container or bitstream.
Tags tags_to_copy(Tags tags);

/// A newly encoded track with the title, language and disposition of its original.
Track with_tags_of(Track encoded, const Track& original);

/// Whether MP4's fixed set of tags lacks one of these.
bool needs_free_form_tags(const Tags& tags);

/// Cover art as the container holds it, if it can.
std::optional<Track> cover_art_for(const AVOutputFormat& container, const Track& cover);

/// `input` without anything that can be a picture, for an output behind a mask: a thumbnail would show what
/// the mask hides. Names and types cannot be trusted, so only what is known to be something else stays:
/// audio, text subtitles, fonts, timecodes, and tags and files that read as short text. What goes is named in
/// warnings for `name`.
ContainerInfo without_pictures(ContainerInfo input, const std::string& name);

/// The same for the audio track of a live stream, which may get a mask at any time. Null if it must be left
/// out.
std::shared_ptr<const Track> without_pictures(Track audio);

} // namespace pixelmill
