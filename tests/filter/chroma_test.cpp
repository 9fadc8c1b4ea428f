#include "core/frame_pool.hpp"
#include "filter/run/runner.hpp"
#include "tests/filter/harness.hpp"
#include "tests/support/test.hpp"

#include <cmath>
#include <cstring>
#include <random>

namespace pixelmill::test {
namespace {

/// Where H.273 puts the first chroma sample, with the centre of the first pixel at 0,0.
struct SitingCase {
    ChromaSiting siting;
    double x;
    double y;
};

constexpr std::array<SitingCase, 4> siting_cases{{{ChromaSiting::left, 0, 0.5},
                                                  {ChromaSiting::centre, 0.5, 0.5},
                                                  {ChromaSiting::top_left, 0, 0},
                                                  {ChromaSiting::bottom, 0.5, 1}}};

/// Wider than a CPU's tile and than a GPU's group, and no multiple of either.
constexpr Size chroma_test_size{150, 20};

VideoFormat sited(ChromaSiting siting, Size size = chroma_test_size) {
    VideoFormat format = VideoFormat{.size = size}.stored_as(pixels::planar_yuv(10, 1, 1));
    format.chroma_siting = siting;
    return format;
}

/// Of a planar frame of more than 8 bits.
std::uint16_t& deep_sample(const Frame& frame, int plane, int column, int row) {
    return reinterpret_cast<std::uint16_t*>(frame.planes[plane].data +
                                            row * frame.planes[plane].stride)[column];
}

/// Mid-grey luma, and chroma from a function of the sample's plane, column and row.
Frame with_chroma(const VideoFormat& format, const std::function<double(int, int, int)>& chroma) {
    Frame frame = FramePool().make(format);
    for (int plane = 0; plane < 3; ++plane)
        for (int row = 0; row < format.pixels.rows(plane, format.size.height); ++row)
            for (int column = 0; column < format.pixels.row_bytes(plane, format.size.width) / 2; ++column)
                deep_sample(frame, plane, column, row) =
                    plane ? std::lround(chroma(plane, column, row)) : 500;
    return frame;
}

/// Colours that stay within RGB when they are interpolated.
Frame with_mild_noise(const VideoFormat& format) {
    std::mt19937 random(3);
    return with_chroma(format, [&](int, int, int) { return 452 + random() % 120; });
}

Frame through(const std::vector<std::string>& chain, const Frame& frame, const VideoFormat& to, Way way) {
    PlanRequest request = request_for(frame.format, chain, to.pixels);
    request.outputs = {[&](const VideoFormat&) { return to; }};
    request.fuse = way.fuse;
    request.planes = false;
    return apply(engine(way.storage), request, {frame}).at(0);
}

/// The largest difference in chroma, `margin` samples and more from the edges.
int chroma_distance(const Frame& one, const Frame& other, int margin) {
    const auto& [size, pixels] = std::tie(one.format.size, one.format.pixels);
    int worst = 0;
    for (const int plane : {1, 2})
        for (int row = margin; row < pixels.rows(plane, size.height) - margin; ++row)
            for (int column = margin; column < pixels.row_bytes(plane, size.width) / 2 - margin; ++column)
                worst = std::max(worst, std::abs(deep_sample(one, plane, column, row) -
                                                 deep_sample(other, plane, column, row)));
    return worst;
}

bool same_bytes(const Frame& one, const Frame& other) {
    return std::memcmp(one.planes[0].data, other.planes[0].data, packed_bytes(one.format)) == 0;
}

} // namespace

TEST_CASE("a gradient of colour stays in its place, read or written at any siting") {
    // Half a pixel is two levels across and eight down.
    const auto gradient = [](int plane, double x, double y) {
        return plane == 1 ? 200 + 4 * x : 350 + 16 * y;
    };
    const VideoFormat whole = sited(ChromaSiting::left).stored_as(pixels::planar_yuv(10, 0, 0));
    const Frame full = with_chroma(whole, gradient);
    for (const SitingCase& site : siting_cases) {
        const Frame subsampled = with_chroma(sited(site.siting), [&](int plane, int column, int row) {
            return gradient(plane, 2 * column + site.x, 2 * row + site.y);
        });
        for (const Way& way : both_storages) {
            INFO("siting " << static_cast<int>(site.siting) << ", " << way.name());
            CHECK(chroma_distance(through({}, subsampled, whole, way), full, 2) == 0);
            CHECK(chroma_distance(through({}, full, subsampled.format, way), subsampled, 1) == 0);
        }
    }
}

TEST_CASE("chroma that was interpolated for a filter comes back unchanged") {
    std::vector<VideoFormat> formats{sited(ChromaSiting::left)};
    formats[0].field_order = FieldOrder::top_first;
    for (const SitingCase& site : siting_cases)
        formats.push_back(sited(site.siting));
    for (const VideoFormat& format : formats) {
        const Frame frame = with_mild_noise(format);
        for (const StorageChoice storage : {StorageChoice::buffer, StorageChoice::image})
            CHECK(same_bytes(through({}, frame, format, {.storage = storage, .fuse = false}), frame));
    }
}

TEST_CASE("a pass that works in tiles leaves no seams in the chroma") {
    const Frame frame = with_mild_noise(sited(ChromaSiting::left));
    for (const Way& way : both_storages)
        CHECK(same_bytes(through({"rotate angle=90", "rotate angle=270"}, frame, frame.format, way), frame));
}

TEST_CASE("a line of colour that is one pixel wide survives subsampling, in any column") {
    const VideoFormat format = sited(ChromaSiting::left);
    for (const int line : {40, 41}) {
        const Frame full = with_chroma(format.stored_as(pixels::planar_yuv(10, 0, 0)),
                                       [&](int, int column, int) { return column == line ? 672 : 512; });
        for (const Way& way : both_storages) {
            const Frame result = through({}, full, format, way);
            int total = 0;
            for (int column = 0; column < format.size.width / 2; ++column)
                total += deep_sample(result, 1, column, 3) - 512;
            CHECK(total == (672 - 512) / 2);
        }
    }
}

TEST_CASE("no colour of a masked pixel reaches its neighbours, whatever follows the mask") {
    // The mask covers the columns from 30 up to 60, and the rows from 6 up to 14.
    const std::string mask = "mask polygon=0.201,0.31,0.399,0.31,0.399,0.69,0.201,0.69";
    const VideoFormat format = sited(ChromaSiting::top_left);
    const auto scene = [&](int secret) {
        return with_chroma(format, [&](int, int column, int row) {
            return column >= 15 && column < 30 && row >= 3 && row < 7 ? secret : 512;
        });
    };
    for (const std::vector<std::string>& chain : {std::vector{mask}, {mask, "flip"}})
        for (const VideoFormat& output : {format, format.stored_as(pixels::rgba16)})
            for (const Way& way : both_storages)
                CHECK(same_bytes(through(chain, scene(300), output, way),
                                 through(chain, scene(700), output, way)));
}

} // namespace pixelmill::test
