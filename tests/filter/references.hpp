// What the tests of the built-in filters share, beyond the harness.
#pragma once

#include "tests/filter/harness.hpp"

#include <fmt/core.h>

namespace pixelmill::test {

Rgba grey(double level, double alpha = 1);
double luma_of(const Rgba& p);
/// Porter and Duff's "over", with alpha that is not premultiplied.
Rgba composite(const Rgba& top, const Rgba& bottom);
Picture flat(Size size, const Rgba& colour);

/// Packed, with 8 bits a channel.
std::string rgba_bytes(const Picture& picture);
/// What a graph of ffmpeg's makes of planar RGBA frames, if it keeps their size.
std::vector<Picture> ffmpeg_filtered(const std::string& graph, const std::vector<Picture>& frames);

/// The format that a filter would make. It needs no device.
VideoFormat result_of(const std::string& filter,
                      const VideoFormat& input = {.size = {64, 48}, .pixels = pixels::yuv420});

/// For what `check_against` cannot express, or need not build so many programs for.
void check_both_storages(const std::string& filter, const Picture& input, const Picture& expected,
                         double levels);

} // namespace pixelmill::test
