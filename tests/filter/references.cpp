#include "tests/filter/references.hpp"

#include "filter/builtin/filter_setup.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <cmath>

namespace pixelmill::test {

Rgba grey(double level, double alpha) {
    return {level, level, level, alpha};
}

double luma_of(const Rgba& p) {
    return 0.2126 * p[0] + 0.7152 * p[1] + 0.0722 * p[2];
}

Rgba composite(const Rgba& top, const Rgba& bottom) {
    const double behind = bottom[3] * (1 - top[3]);
    Rgba p = bottom;
    p[3] = top[3] + behind;
    for (int c = 0; c < 3 && p[3] > 0; ++c)
        p[c] = (top[c] * top[3] + bottom[c] * behind) / p[3];
    return p;
}

Picture flat(Size size, const Rgba& colour) {
    return {size, std::vector(size.area(), colour)};
}

std::string rgba_bytes(const Picture& picture) {
    std::string bytes;
    for (const Rgba& p : picture.pixels)
        for (const double channel : p)
            bytes += static_cast<char>(std::lround(255 * channel));
    return bytes;
}

std::vector<Picture> ffmpeg_filtered(const std::string& graph, const std::vector<Picture>& frames) {
    const Scratch scratch;
    const Size size = frames[0].size;
    std::vector<Picture> pictures = frames;
    // Plane by plane, since a conversion from packed RGBA would round.
    const auto each_sample = [&](const auto& visit) {
        for (Picture& picture : pictures)
            for (const int channel : {1, 2, 0, 3})
                for (Rgba& p : picture.pixels)
                    visit(p[channel]);
    };
    std::string bytes;
    each_sample([&](double sample) { bytes += static_cast<char>(std::lround(255 * sample)); });
    const std::string output =
        ffmpeg({"-f", "rawvideo", "-pix_fmt", "gbrap", "-s", fmt::format("{}x{}", size.width, size.height),
                "-i", scratch.write("in.raw", bytes), "-vf", graph, "-f", "rawvideo", "-"});
    REQUIRE(output.size() == bytes.size());
    auto byte = output.begin();
    each_sample([&](double& sample) { sample = static_cast<std::uint8_t>(*byte++) / 255.0; });
    return pictures;
}

VideoFormat result_of(const std::string& filter, const VideoFormat& input) {
    return set_up_filter(Filter::parse(filter), {input}).result;
}

void check_both_storages(const std::string& filter, const Picture& input, const Picture& expected,
                         double levels) {
    for (const Way& way : both_storages) {
        INFO(filter << ": " << way.name());
        check_close(filtered({filter}, input, way), expected, levels);
    }
}

} // namespace pixelmill::test
