// Runs filters on the default device, and compares them with plain scalar references.
#pragma once

#include "filter/plan/planner.hpp"

#include <array>
#include <string>
#include <vector>

namespace pixelmill::test {

using Rgba = std::array<double, 4>;

/// Channels from 0 to 1.
struct Picture {
    Size size;
    std::vector<Rgba> pixels;

    /// Beyond an edge, it repeats.
    [[nodiscard]] const Rgba& at(int x, int y) const;
};

Picture paint(Size size, const std::function<Rgba(int x, int y)>& pixel);
/// Random 8-bit levels, alpha too, with many at 0 and 255.
Picture noise(Size size, unsigned seed = 1);

/// RGBA of 8 or 16 bits, with padded rows.
Frame to_frame(const Picture& picture, int depth = 8);
Picture from_frame(const Frame& frame);

const Engine& engine(StorageChoice storage);

/// One way to run a chain.
struct Way {
    StorageChoice storage = StorageChoice::buffer;
    int depth = 8;
    bool fuse = true;

    [[nodiscard]] std::string name() const;
};

/// Any two of storage, depth and fusion meet in every combination.
inline constexpr std::array<Way, 4> all_ways{{{StorageChoice::buffer, 8, true},
                                              {StorageChoice::image, 8, false},
                                              {StorageChoice::buffer, 16, false},
                                              {StorageChoice::image, 16, true}}};
inline constexpr std::array<Way, 2> both_storages{{{StorageChoice::buffer}, {StorageChoice::image}}};
inline constexpr std::array<Size, 4> awkward_sizes{{{1, 1}, {17, 3}, {32, 8}, {321, 41}}};

/// A request whose one output takes what is offered, in `output` pixels.
PlanRequest request_for(const VideoFormat& input, const std::vector<std::string>& chain,
                        const PixelFormat& output);

/// Of the passes that run for every frame, as a report has them.
std::vector<std::string> pass_names(const PlanRequest& request,
                                    StorageChoice storage = StorageChoice::buffer);

/// The pictures are consecutive frames, 40 ms apart.
std::vector<Picture> filtered(const std::vector<std::string>& chain, const std::vector<Picture>& pictures,
                              Way way = {});
Picture filtered(const std::vector<std::string>& chain, const Picture& picture, Way way = {});

/// Fails, and names the worst pixel, if a channel is off by more than `levels` of 255. `expected` is clamped
/// first.
void check_close(const Picture& actual, const Picture& expected, double levels);

/// Checks a chain on noise of all awkward sizes, in all ways.
void check_against(const std::vector<std::string>& chain,
                   const std::function<Picture(const Picture&)>& reference, double levels);

} // namespace pixelmill::test
