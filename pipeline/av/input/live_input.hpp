// What the live layer needs to know about inputs and their packets. It does not use libav itself.
#pragma once

#include "av/input/input.hpp"

namespace pixelmill {

struct Track;

/// The length of an HLS input's segments, or 0 if its playlist cannot be read within `timeout`.
Time hls_segment_length(const InputOptions& input, Time timeout, const std::stop_token& stop);

/// The track that a live stream carries, or null if there is none. A stream may get a mask at any time, so
/// anything in the track that may hold a picture is left out.
std::shared_ptr<const Track> first_audio_track(const SourceInfo& source);

/// A copy of the packet that is `offset` later. Null if it does not belong to `track`.
PacketPtr shifted_packet_of(const Track& track, const Packet& packet, Time offset);

/// Whether the source reads a file or pipe on this machine.
bool is_local(const SourceInfo& source);

} // namespace pixelmill
