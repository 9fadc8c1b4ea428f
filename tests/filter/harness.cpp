#include "tests/filter/harness.hpp"

#include "av/input/input.hpp"
#include "core/frame_pool.hpp"
#include "filter/run/runner.hpp"
#include "tests/support/test.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <cstring>
#include <random>

namespace pixelmill::test {
namespace {

/// Calls `visit` with the number of each pixel and channel of an RGBA frame, and the address of its sample.
template <typename Visit>
void each_sample(const Frame& frame, Visit visit) {
    const auto [width, height] = frame.format.size;
    const int bytes = frame.format.pixels.sample_bytes();
    for (int y = 0; y < height; ++y)
        for (int i = 0; i < 4 * width; ++i)
            visit(y * width + i / 4, i % 4, frame.planes[0].data + y * frame.planes[0].stride + i * bytes);
}

} // namespace

const Rgba& Picture::at(int x, int y) const {
    return pixels[std::clamp(y, 0, size.height - 1) * size.width + std::clamp(x, 0, size.width - 1)];
}

Picture paint(Size size, const std::function<Rgba(int x, int y)>& pixel) {
    Picture picture{size};
    for (int y = 0; y < size.height; ++y)
        for (int x = 0; x < size.width; ++x)
            picture.pixels.push_back(pixel(x, y));
    return picture;
}

Picture noise(Size size, unsigned seed) {
    std::mt19937 random(seed);
    const auto level = [&] { return std::clamp(static_cast<int>(random() % 320) - 32, 0, 255) / 255.0; };
    return paint(size, [&](int, int) { return Rgba{level(), level(), level(), level()}; });
}

Frame to_frame(const Picture& picture, int depth) {
    constexpr int padding = 3;
    Frame frame = FramePool().make({.size = {picture.size.width + padding, picture.size.height},
                                    .pixels = depth == 8 ? pixels::rgba8 : pixels::rgba16});
    std::memset(frame.planes[0].data, 0x5a, packed_bytes(frame.format));
    frame.format.size = picture.size;
    each_sample(frame, [&](int pixel, int channel, std::uint8_t* sample) {
        const auto level = std::lround(picture.pixels[pixel][channel] * ((1 << depth) - 1));
        std::memcpy(sample, &level, depth / 8);
    });
    return frame;
}

Picture from_frame(const Frame& frame) {
    Picture picture{frame.format.size, std::vector<Rgba>(frame.format.size.area())};
    const int depth = frame.format.pixels.depth;
    each_sample(frame, [&](int pixel, int channel, const std::uint8_t* sample) {
        int level = 0;
        std::memcpy(&level, sample, depth / 8);
        picture.pixels[pixel][channel] = level / ((1 << depth) - 1.0);
    });
    return picture;
}

const Engine& engine(StorageChoice storage) {
    static std::map<StorageChoice, Engine> engines;
    return engines.try_emplace(storage, DeviceChoice{.storage = storage}, load_picture).first->second;
}

std::string Way::name() const {
    return fmt::format("{}, {} bits, {}", storage == StorageChoice::image ? "images" : "buffers", depth,
                       fuse ? "fused" : "unfused");
}

PlanRequest request_for(const VideoFormat& input, const std::vector<std::string>& chain,
                        const PixelFormat& output) {
    PlanRequest request{.input = input, .outputs = {[output](const VideoFormat& offered) {
                                            return offered.stored_as(output);
                                        }}};
    for (const std::string& text : chain)
        request.chain.push_back(Filter::parse(text));
    return request;
}

std::vector<std::string> pass_names(const PlanRequest& request, StorageChoice storage) {
    PlanRunner runner(engine(storage));
    runner.use(make_plan(engine(storage), request));
    const Frame frame = FramePool().make(request.input);
    std::memset(frame.planes[0].data, 0, packed_bytes(frame.format));
    FrameFuture job = runner.submit(frame);
    job.wait();
    DeviceClock clock;
    clock.add(job);
    std::vector<std::string> names;
    for (const DeviceTimings::Pass& pass : clock.timings().passes)
        names.push_back(pass.name);
    return names;
}

std::vector<Picture> filtered(const std::vector<std::string>& chain, const std::vector<Picture>& pictures,
                              Way way) {
    constexpr Time frame_time = std::chrono::milliseconds(40);
    std::vector<Frame> frames;
    for (const Picture& picture : pictures) {
        const auto index = std::ssize(frames);
        frames.push_back(to_frame(picture, way.depth));
        frames.back().properties = {.time = index * frame_time, .duration = frame_time, .index = index};
    }
    PlanRequest request = request_for(frames[0].format, chain, frames[0].format.pixels);
    request.fuse = way.fuse;

    std::vector<Picture> results;
    std::ranges::transform(apply(engine(way.storage), request, frames), std::back_inserter(results),
                           from_frame);
    REQUIRE(results.size() == pictures.size());
    return results;
}

Picture filtered(const std::vector<std::string>& chain, const Picture& picture, Way way) {
    return filtered(chain, std::vector{picture}, way)[0];
}

void check_close(const Picture& actual, const Picture& expected, double levels) {
    REQUIRE(actual.size.width == expected.size.width);
    REQUIRE(actual.size.height == expected.size.height);
    double worst = 0;
    std::size_t at = 0;
    for (std::size_t i = 0; i < actual.pixels.size(); ++i) {
        for (int channel = 0; channel < 4; ++channel) {
            const double error =
                255 * std::abs(actual.pixels[i][channel] - std::clamp(expected.pixels[i][channel], 0.0, 1.0));
            if (!(error <= worst))
                worst = error, at = i;
        }
    }
    INFO(fmt::format("pixel {},{} of {}x{} is {:.4f}, not {:.4f}", at % actual.size.width,
                     at / actual.size.width, actual.size.width, actual.size.height,
                     fmt::join(actual.pixels[at], " "), fmt::join(expected.pixels[at], " ")));
    CHECK(worst <= levels + 1e-6);
}

void check_against(const std::vector<std::string>& chain,
                   const std::function<Picture(const Picture&)>& reference, double levels) {
    for (const Size size : awkward_sizes) {
        const Picture input = noise(size);
        const Picture expected = reference(input);
        for (const Way& way : all_ways) {
            INFO(fmt::format("{}: {}", fmt::join(chain, ", "), way.name()));
            check_close(filtered(chain, input, way), expected, levels);
        }
    }
}

} // namespace pixelmill::test
