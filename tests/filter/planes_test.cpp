// Holds the filters on planes against the same filters on RGBA, which their own tests hold against
// references.
#include "core/frame_pool.hpp"
#include "filter/run/runner.hpp"
#include "tests/filter/harness.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <cstring>
#include <random>

namespace pixelmill::test {
namespace {

using Texts = std::vector<std::string>;

/// No multiple of a CPU's block, and wide enough for its fastest reads.
constexpr Size even_size{150, 36};
constexpr Size odd_size{149, 35};
constexpr PixelFormat nv12_pixels{.model = PixelFormat::Model::yuv,
                                  .chroma_shift_x = 1,
                                  .chroma_shift_y = 1,
                                  .channels = {{{0, 1, 0}, {1, 2, 0}, {1, 2, 1}, {}}}};
constexpr PixelFormat p010_pixels{.model = PixelFormat::Model::yuv,
                                  .depth = 10,
                                  .shift = 6,
                                  .chroma_shift_x = 1,
                                  .chroma_shift_y = 1,
                                  .channels = nv12_pixels.channels};

VideoFormat yuv_format(const PixelFormat& pixels = pixels::yuv420, Size size = even_size,
                       Matrix matrix = Matrix::bt709) {
    return {.size = size, .pixels = pixels, .colour = {.matrix = matrix, .full_range = false}};
}

/// One sample of a frame. `x` and `y` are those of the first pixel that it belongs to.
struct Sample {
    int channel;
    int x;
    int y;
};

std::uint8_t* address_of(const Frame& frame, Sample sample) {
    const PixelFormat& pixels = frame.format.pixels;
    const auto [plane, step, offset] = pixels.channels[sample.channel];
    const int chroma = sample.channel == 1 || sample.channel == 2 ? 1 : 0;
    return frame.planes[plane].data +
           (sample.y >> chroma * pixels.chroma_shift_y) * frame.planes[plane].stride +
           ((sample.x >> chroma * pixels.chroma_shift_x) * step + offset) * pixels.sample_bytes();
}

/// On the scale of 8 bits.
double level_at(const Frame& frame, Sample sample) {
    const PixelFormat& pixels = frame.format.pixels;
    int word = 0;
    std::memcpy(&word, address_of(frame, sample), pixels.sample_bytes());
    return std::ldexp(word >> pixels.shift, 8 - pixels.depth);
}

std::vector<Sample> samples_of(const VideoFormat& format) {
    std::vector<Sample> samples;
    for (int channel = 0; channel < (format.pixels.has_alpha() ? 4 : 3); ++channel) {
        const int chroma = channel == 1 || channel == 2 ? 1 : 0;
        for (int y = 0; y < format.size.height; y += 1 << chroma * format.pixels.chroma_shift_y)
            for (int x = 0; x < format.size.width; x += 1 << chroma * format.pixels.chroma_shift_x)
                samples.push_back({channel, x, y});
    }
    return samples;
}

Frame yuv_frame(const VideoFormat& format, const std::function<double(Sample)>& level) {
    Frame frame = FramePool().make(format);
    for (const Sample sample : samples_of(format)) {
        const long word = std::lround(std::ldexp(level(sample), format.pixels.depth - 8))
                          << format.pixels.shift;
        std::memcpy(address_of(frame, sample), &word, format.pixels.sample_bytes());
    }
    return frame;
}

/// Noisy luma, and waves of colour in which a shift of one pixel shows as four levels. All is within RGB.
Frame wavy_frame(const VideoFormat& format, int index) {
    std::mt19937 random(index);
    Frame frame = yuv_frame(format, [&](Sample at) {
        const double phase = at.channel + index;
        if (at.channel == 1 || at.channel == 2)
            return 128 + 13 * std::sin(0.3 * at.x + phase) + 13 * std::cos(0.3 * at.y + 2 * phase);
        return 100.0 + random() % 50;
    });
    frame.properties.index = index;
    return frame;
}

/// Has all levels, so also colours that RGB cannot hold.
Frame random_planes(const VideoFormat& format, unsigned seed = 1) {
    std::mt19937 random(seed);
    return yuv_frame(format, [&](Sample) { return random() % 1021 / 4.0; });
}

PlanRequest planes_request(const VideoFormat& input, const Texts& chain) {
    return request_for(input, chain, input.pixels);
}

bool goes_through_rgba(const PlanRequest& request, StorageChoice storage = StorageChoice::buffer) {
    return std::ranges::any_of(pass_names(request, storage),
                               [](const std::string& name) { return name.starts_with("to RGBA"); });
}

/// The largest difference among the samples that `counts`.
double largest_difference(const Frame& one, const Frame& other, const std::function<bool(Sample)>& counts) {
    REQUIRE(one.format.size == other.format.size);
    double largest = 0;
    for (const Sample sample : samples_of(one.format))
        if (counts(sample))
            largest = std::max(largest, std::abs(level_at(one, sample) - level_at(other, sample)));
    return largest;
}

bool any_sample(Sample /*sample*/) {
    return true;
}

struct Comparison {
    Texts chain;
    double levels = 2;
    VideoFormat format = yuv_format();
    StorageChoice storage = StorageChoice::buffer;
};

void check_like_rgba(const Comparison& comparison) {
    const auto& [chain, levels, format, storage] = comparison;
    INFO(fmt::format("{} at {}x{}, {} bits", fmt::join(chain, ", "), format.size.width, format.size.height,
                     format.pixels.depth));
    PlanRequest request = planes_request(format, chain);
    REQUIRE(!goes_through_rgba(request, storage));
    const std::vector frames{wavy_frame(format, 0), wavy_frame(format, 1), wavy_frame(format, 2)};
    const std::vector<Frame> results = apply(engine(storage), request, frames);
    request.planes = false;
    const std::vector<Frame> expected = apply(engine(StorageChoice::buffer), request, frames);

    // The two ways extend chroma differently beyond an edge.
    const Size size = expected.at(0).format.size;
    const auto counts = [&](Sample at) {
        return at.channel % 3 == 0 ||
               (std::min(at.x, at.y) >= 4 && at.x < size.width - 5 && at.y < size.height - 5);
    };
    for (std::size_t i = 0; i < frames.size(); ++i)
        CHECK(largest_difference(results.at(i), expected.at(i), counts) <= levels);
}

const std::string inner_mask = "mask polygon=0.21,0.26,0.49,0.26,0.49,0.7,0.21,0.7";

} // namespace

TEST_CASE("colour changes on planes give what they do on RGBA") {
    // BT.601's Y is not the luma that filters use.
    const VideoFormat format = yuv_format(pixels::yuv420, even_size, Matrix::bt601);
    const std::string tint = "fill color=#ff800040";
    check_like_rgba(
        {{"invert", tint, "vignette", "adjust contrast=1.2 saturation=0.3 gamma=1.2"}, 1, format});
    check_like_rgba({{"invert", tint, "vignette", "adjust saturation=3 temperature=0.5"}, 1, format});
    check_like_rgba({{"grayscale"}, 1, format});
    check_like_rgba({{"threshold level=0.502"}, 0});
    // With a mask, RGBA too keeps chroma in blocks.
    check_like_rgba({{inner_mask, "motion threshold=0"}, 2});
}

TEST_CASE("a chain on RGBA shrinks the planes before it converts them, and keeps all their colour") {
    const auto [chain, format] = GENERATE(table<Texts, VideoFormat>({
        {{"scale width=50 height=12"}, yuv_format()},
        {{"scale width=101 height=27 method=lanczos"}, yuv_format(nv12_pixels, odd_size)},
        {{"scale width=64 height=64 fit=pad", "scale width=40 height=40"}, yuv_format()},
        {{"scale width=24 height=24 fit=crop"}, yuv_format(pixels::planar_yuv(10, 1, 0))},
    }));
    const StorageChoice storage = GENERATE(StorageChoice::buffer, StorageChoice::image);
    INFO(chain.front());
    PlanRequest request = request_for(format, chain, pixels::rgba8);
    CHECK(pass_names(request, storage).front() == "scale down");
    const std::vector frames{wavy_frame(format, 0)};
    const Picture result = from_frame(apply(engine(storage), request, frames).at(0));
    request.planes = false;
    const Picture expected = from_frame(apply(engine(StorageChoice::buffer), request, frames).at(0));
    check_close(result, expected, 4);
}

TEST_CASE("a picture that a mask has yet to cover is not shrunk on planes for RGBA") {
    CHECK(pass_names(request_for(yuv_format(), {"scale width=100 height=24", inner_mask}, pixels::rgba8))
              .front()
              .starts_with("to RGBA"));
}

TEST_CASE("filters that look at neighbours give on planes what they do on RGBA") {
    for (const std::string filter :
         {"blur sigma=2", "blur sigma=6", "sharpen", "convolve weights=-2,-1,0,-1,3,1,0,1,2"})
        check_like_rgba({{filter}, 3});
    check_like_rgba({{"edges"}, 3});
}

TEST_CASE("the median on planes takes out specks, and keeps a thin line of colour") {
    const auto line = [](Sample at) { return at.channel == 1 && at.x == 40 ? 160 : 128; };
    const Frame specked =
        yuv_frame(yuv_format(), [&](Sample at) { return at.x == 80 && at.y == 10 ? 200 : line(at); });
    const PlanRequest request = planes_request(specked.format, {"median"});
    CHECK(!goes_through_rgba(request));
    CHECK(largest_difference(apply(engine(StorageChoice::buffer), request, {specked}).at(0),
                             yuv_frame(yuv_format(), line), any_sample) == 0);
}

TEST_CASE("chroma stays in its place when planes are moved or scaled") {
    for (const std::string filter : {"flip direction=both", "rotate angle=90", "rotate angle=270",
                                     "scale width=231 height=50", "crop x=7 y=4 width=101 height=27"})
        check_like_rgba({{filter}, 2});
    check_like_rgba({{"flip direction=both"}, 2, yuv_format(pixels::yuv420, odd_size)});
    check_like_rgba({{"scale width=100 height=24"}, 2});
    check_like_rgba({{"scale width=100 height=48 fit=crop"}, 2});
    check_like_rgba({{"dewarp width=120 height=40"}, 2});
}

TEST_CASE("on planes, a CPU's wide lanes give what a GPU's single ones do") {
    const Frame frame = random_planes(yuv_format(pixels::yuv420, {451, 37}));
    for (const std::string filter : {"scale width=150 height=20", "scale width=90 height=40",
                                     "scale width=700 height=40", "blur sigma=2", "median"}) {
        INFO(filter);
        const PlanRequest request = planes_request(frame.format, {filter});
        CHECK(largest_difference(apply(engine(StorageChoice::buffer), request, {frame}).at(0),
                                 apply(engine(StorageChoice::image), request, {frame}).at(0),
                                 any_sample) <= 1);
    }
}

TEST_CASE("a border on planes leaves the picture's bytes as they are") {
    const Frame frame = random_planes(yuv_format());
    const Frame expected = yuv_frame(yuv_format(pixels::yuv420, {191, 48}), [&](Sample at) {
        const Sample within{at.channel, at.x - 20, at.y - 6};
        const bool inside =
            within.x >= 0 && within.x < even_size.width && within.y >= 0 && within.y < even_size.height;
        return inside ? level_at(frame, within) : std::array{63, 102, 240}.at(at.channel);
    });
    const PlanRequest request = planes_request(frame.format, {"pad width=191 height=48 color=red"});
    CHECK(largest_difference(apply(engine(StorageChoice::buffer), request, {frame}).at(0), expected,
                             any_sample) == 0);
}

TEST_CASE("planes work for interleaved, deep and odd frames, with alpha, and on a GPU's path") {
    const Texts chain{"vignette", "blur sigma=1", "rotate angle=90"};
    check_like_rgba({chain, 3, yuv_format(nv12_pixels)});
    check_like_rgba({chain, 3, yuv_format(p010_pixels), StorageChoice::image});
    VideoFormat hdr = yuv_format(p010_pixels, odd_size, Matrix::bt2020);
    hdr.colour.transfer = Transfer::pq;
    check_like_rgba({{"scale width=75 height=40", "fill color=#ff000080"}, 2, hdr});
    check_like_rgba({{"blur sigma=1"}, 2, yuv_format(pixels::planar_yuv(8, 1, 0).with_alpha(), odd_size)});
}

TEST_CASE("interlaced planes are deinterlaced field by field") {
    VideoFormat format = yuv_format();
    format.field_order = FieldOrder::top_first;
    // Each field has a flat colour of its own.
    std::vector<Frame> frames;
    for (int index = 0; index < 3; ++index) {
        frames.push_back(yuv_frame(format, [&](Sample at) {
            return 80 + 40 * index + 20 * ((at.channel == 0 ? at.y : at.y / 2) % 2);
        }));
        frames.back().properties.index = index;
    }
    const PlanRequest request = planes_request(format, {"deinterlace"});
    CHECK(!goes_through_rgba(request));
    const std::vector<Frame> results = apply(engine(StorageChoice::buffer), request, frames);
    for (int index = 0; index < 3; ++index)
        CHECK(largest_difference(results.at(index),
                                 yuv_frame(format, [&](Sample) { return 80 + 40 * index; }),
                                 any_sample) == 0);
}

TEST_CASE("mask, text and overlay leave all other bytes as they are") {
    const Scratch scratch;
    ffmpeg({"-f", "lavfi", "-i", "color=red:size=10x6", "-frames:v", "1", scratch / "logo.png"});
    const Texts chain{inner_mask, "text text=A x=0 y=0",
                      fmt::format("overlay file='{}' x=101 y=20", scratch / "logo.png")};
    const auto in_mask = [](Sample at) { return at.x >= 30 && at.x < 74 && at.y >= 8 && at.y < 28; };
    const auto in_text = [](Sample at) { return at.x < 24 && at.y < 24; };
    const auto in_logo = [](Sample at) { return at.x >= 100 && at.x < 112 && at.y >= 20 && at.y < 26; };
    VideoFormat interlaced = yuv_format(p010_pixels);
    interlaced.field_order = FieldOrder::top_first;
    for (const auto& [format, storage] :
         {std::pair(yuv_format(pixels::yuv420, odd_size), StorageChoice::buffer),
          {interlaced, StorageChoice::image}}) {
        const Frame frame = random_planes(format);
        PlanRequest request = planes_request(format, chain);
        CHECK(pass_names(request, storage) == Texts{"mask solid + text + overlay + to output"});
        const Frame result = apply(engine(storage), request, {frame}).at(0);
        // In interlaced video a chroma sample belongs to rows that are two apart.
        CHECK(largest_difference(result, frame, [&](Sample at) {
                  return !in_mask(at) && !in_text(at) && !in_logo(at) &&
                         !(at.channel && in_logo({1, at.x, at.y - 2}));
              }) == 0);
        const Frame black = yuv_frame(format, [](Sample at) { return at.channel ? 128 : 16; });
        CHECK(largest_difference(result, black, [&](Sample at) { return in_mask(at) && at.y < 26; }) == 0);
        CHECK(largest_difference(result, frame, in_text) > 50);
        CHECK(std::abs(level_at(result, {0, 104, 22}) - 63) < 2); // The luma of red.
    }
}

TEST_CASE("a pixelated mask on planes shows the same cells as on RGBA") {
    check_like_rgba({{inner_mask + " style=pixelate"}, 1});
    check_like_rgba({{inner_mask + " style=blur"}, 2});
}

TEST_CASE("copy, and a crop at even offsets, hand on the input's own pixels") {
    for (const PixelFormat& pixels : {pixels::yuv420, p010_pixels}) {
        const Frame frame = random_planes(yuv_format(pixels));
        PlanRequest request =
            planes_request(frame.format, {"crop x=4 y=2", "copy", "crop x=6 y=4 width=51 height=9"});
        request.outputs_take_any_strides = true;
        CHECK(pass_names(request).empty());
        const Frame result = apply(engine(StorageChoice::buffer), request, {frame}).at(0);
        CHECK(result.memory == frame.memory);
        const Frame expected = yuv_frame(yuv_format(pixels, {51, 9}), [&](Sample at) {
            return level_at(frame, {at.channel, at.x + 10, at.y + 6});
        });
        CHECK(largest_difference(result, expected, any_sample) == 0);

        request.outputs_take_any_strides = false;
        const Frame packed = apply(engine(StorageChoice::buffer), request, {frame}).at(0);
        CHECK(std::memcmp(packed.planes[0].data, expected.planes[0].data, packed_bytes(expected.format)) ==
              0);
    }
}

TEST_CASE("a chain runs on planes only if all its filters can, and an output takes them") {
    const VideoFormat format = yuv_format();
    CHECK(pass_names(planes_request(format, {"invert"})) == Texts{"invert + to output"});
    CHECK(goes_through_rgba(planes_request(format, {"invert", "offset"})));
    CHECK(goes_through_rgba(planes_request(format, {"convolve weights=0,-1,0,-1,4,-1,0,-1,0"})));
    CHECK(goes_through_rgba(request_for(format, {"invert"}, pixels::rgba8)));

    PlanRequest both = planes_request(format, {"invert"});
    both.outputs.push_back(request_for(format, {}, pixels::rgba8).outputs[0]);
    CHECK(pass_names(both) == Texts{"invert", "to output", "to RGBA + to output"});
    const Frame black = yuv_frame(format, [](Sample at) { return at.channel ? 128 : 16; });
    const std::vector<Frame> results = apply(engine(StorageChoice::buffer), both, {black});
    CHECK(level_at(results.at(0), {0, 5, 5}) == 235);
    CHECK(from_frame(results.at(1)).at(5, 5) == Rgba{1, 1, 1, 1});
}

TEST_CASE("a user's filter can ask for planes") {
    const Scratch scratch;
    const std::string slide = scratch.write(
        "slide.cl", "//! planes separate\n"
                    "Pixel slide(Picture source, Picture previous_output, Place at, int2 subsampling) {\n"
                    "    return blend(load(source, at.x + 6 / subsampling.x, at.y), load(previous_output, "
                    "at.x, at.y), 0.5f);\n}");
    check_like_rgba({{slide}, 2});
    const std::string kernel =
        scratch.write("kernel.cl", "//! planes together\nkernel void k(global uchar4 *p) {}");
    CHECK_THROWS_WITH(Filter::parse(kernel), Contains("short form"));
}

} // namespace pixelmill::test
