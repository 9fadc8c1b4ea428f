#include "core/frame_pool.hpp"
#include "filter/run/runner.hpp"
#include "tests/filter/harness.hpp"
#include "tests/support/test.hpp"

#include <cmath>
#include <cstring>
#include <random>

namespace pixelmill::test {
namespace {

using Model = PixelFormat::Model;

constexpr PixelFormat nv12{Model::yuv, 8, 0, 1, 1, {{{0, 1, 0}, {1, 2, 0}, {1, 2, 1}, {}}}};
constexpr PixelFormat p010{Model::yuv, 10, 6, 1, 1, nv12.channels};
constexpr PixelFormat uyvy{Model::yuv, 8, 0, 1, 0, {{{0, 2, 1}, {0, 4, 0}, {0, 4, 2}, {}}}};

struct NamedLayout {
    const char* name;
    PixelFormat pixels;
    FieldOrder fields = FieldOrder::progressive;
    ChromaSiting siting = ChromaSiting::left;
};

const std::array<NamedLayout, 8> layouts{{{"yuv420p", pixels::yuv420},
                                          {"interlaced nv12", nv12, FieldOrder::top_first},
                                          {"p010", p010, FieldOrder::progressive, ChromaSiting::top_left},
                                          {"uyvy", uyvy},
                                          {"yuva444p12", pixels::planar_yuv(12, 0, 0).with_alpha()},
                                          {"bgr24", pixels::bgr8},
                                          {"gbrp10", pixels::planar_rgb(10)},
                                          {"grey", pixels::grey8}}};

bool by_field(const VideoFormat& format) {
    return format.field_order != FieldOrder::progressive && format.size.height % 4 == 0;
}

bool is_subsampled(const PixelFormat& pixels, int channel) {
    return pixels.model == Model::yuv && (channel == 1 || channel == 2);
}

std::uint8_t* sample_address(const Frame& frame, int channel, int x, int y) {
    const VideoFormat& format = frame.format;
    if (is_subsampled(format.pixels, channel)) {
        x >>= format.pixels.chroma_shift_x;
        y = !format.pixels.chroma_shift_y ? y : by_field(format) ? y / 4 * 2 + y % 2 : y / 2;
    }
    const auto [plane, step, offset] = format.pixels.channels[channel];
    return frame.planes[plane].data + y * frame.planes[plane].stride +
           (x * step + offset) * format.pixels.sample_bytes();
}

/// H.273's equations, written out.
struct Equations {
    VideoFormat format;
    double kr = format.colour.matrix == Matrix::bt601    ? 0.299
                : format.colour.matrix == Matrix::bt2020 ? 0.2627
                                                         : 0.2126;
    double kb = format.colour.matrix == Matrix::bt601    ? 0.114
                : format.colour.matrix == Matrix::bt2020 ? 0.0593
                                                         : 0.0722;
    double top = (1 << format.pixels.depth) - 1;
    double step = 1 << (format.pixels.depth - 8);
    double black = format.colour.full_range ? 0 : 16 * step;
    double luma_span = format.colour.full_range ? top : 219 * step;
    double chroma_span = format.colour.full_range ? top : 224 * step;

    [[nodiscard]] Rgba to_rgba(const Rgba& s) const {
        const double alpha = format.pixels.has_alpha() ? s[3] / top : 1;
        if (format.pixels.model == Model::rgb)
            return {s[0] / top, s[1] / top, s[2] / top, alpha};
        const double y = (s[0] - black) / luma_span;
        if (format.pixels.model == Model::grey)
            return {y, y, y, alpha};
        const double r = y + 2 * (1 - kr) * (s[2] - 128 * step) / chroma_span;
        const double b = y + 2 * (1 - kb) * (s[1] - 128 * step) / chroma_span;
        return {r, (y - kr * r - kb * b) / (1 - kr - kb), b, alpha};
    }

    [[nodiscard]] Rgba to_samples(const Rgba& p) const {
        if (format.pixels.model == Model::rgb)
            return {p[0] * top, p[1] * top, p[2] * top, p[3] * top};
        const double y = kr * p[0] + (1 - kr - kb) * p[1] + kb * p[2];
        return {black + y * luma_span, 128 * step + (p[2] - y) / (2 - 2 * kb) * chroma_span,
                128 * step + (p[0] - y) / (2 - 2 * kr) * chroma_span, p[3] * top};
    }
};

int sample_at(const Frame& frame, int channel, int x, int y) {
    int value = 0;
    if (frame.format.pixels.channels[channel].step)
        std::memcpy(&value, sample_address(frame, channel, x, y), frame.format.pixels.sample_bytes());
    return value >> frame.format.pixels.shift;
}

Frame random_frame(const VideoFormat& format) {
    Frame frame = FramePool().make(format);
    std::mt19937 random(7);
    const int bytes = format.pixels.sample_bytes();
    for (std::size_t i = 0; i < packed_bytes(format); i += bytes) {
        const std::uint32_t value = random() % (1U << format.pixels.depth) << format.pixels.shift;
        std::memcpy(frame.planes[0].data + i, &value, bytes);
    }
    return frame;
}

Frame converted(const Frame& frame, const VideoFormat& to, StorageChoice storage) {
    const PlanRequest request{.input = frame.format, .outputs = {[&](const VideoFormat&) { return to; }}};
    return apply(engine(storage), request, {frame}).at(0);
}

/// Where chroma lies along one side of a picture. Down an interlaced one, that is within one field.
struct ChromaAxis {
    bool subsampled = false;
    double site = 0.5; ///< From 0, on the first pixel of a pair, to 1, on the second.
    int length = 0;
    int step = 1; ///< Between neighbouring pixels.

    /// Places of pixels, and their weights.
    using Taps = std::vector<std::pair<int, double>>;

    static ChromaAxis across(const VideoFormat& format, int channel) {
        const bool left = static_cast<int>(format.chroma_siting) % 2 == 0;
        return {is_subsampled(format.pixels, channel) && format.pixels.chroma_shift_x, left ? 0 : 0.5,
                format.size.width};
    }

    static ChromaAxis down(const VideoFormat& format, int channel, int y) {
        const bool subsampled = is_subsampled(format.pixels, channel) && format.pixels.chroma_shift_y;
        if (by_field(format))
            return {subsampled, y % 2 ? 0.75 : 0.25, format.size.height, 2};
        return {subsampled, std::array{0.5, 0.0, 1.0}[static_cast<int>(format.chroma_siting) / 2],
                format.size.height};
    }

    /// The pixel that lies `count` neighbours after `place`, or else the last in that direction.
    [[nodiscard]] int moved(int place, int count) const {
        return std::clamp(place + count * step, place % step, length - step + place % step);
    }

    /// The pixels whose samples are mixed for the one at `place`.
    [[nodiscard]] Taps reading(int place) const {
        if (!subsampled)
            return {{place, 1}};
        const double distance = (place / step % 2 - site) / 2;
        return {{moved(place, -2), -distance * site},
                {place, 1 + distance * (2 * site - 1)},
                {moved(place, 2), distance * (1 - site)}};
    }

    /// The pixels that are mixed for the sample of the one at `place`.
    [[nodiscard]] Taps writing(int place) const {
        if (!subsampled)
            return {{place, 1}};
        const int first = place - place / step % 2 * step;
        if (site != 0 && site != 1)
            return {{first, 1 - site}, {moved(first, 1), site}};
        Taps taps;
        for (int count = static_cast<int>(site) - 2; const int eighths : {-1, 2, 6, 2, -1})
            taps.emplace_back(moved(first, count++), eighths / 8.0);
        return taps;
    }
};

double mixed(const ChromaAxis::Taps& columns, const ChromaAxis::Taps& rows, const auto& value_at) {
    double sum = 0;
    for (const auto& [y, down] : rows)
        for (const auto& [x, across] : columns)
            sum += down * across * value_at(x, y);
    return sum;
}

void check_reading(const VideoFormat& format, StorageChoice storage) {
    const Frame frame = random_frame(format);
    const Picture expected = paint(format.size, [&](int x, int y) {
        Rgba samples{};
        for (int channel = 0; channel < 4; ++channel)
            samples[channel] =
                mixed(ChromaAxis::across(format, channel).reading(x),
                      ChromaAxis::down(format, channel, y).reading(y),
                      [&](int column, int row) { return sample_at(frame, channel, column, row); });
        return Equations{format}.to_rgba(samples);
    });
    check_close(from_frame(converted(frame, format.stored_as(pixels::rgba16), storage)), expected, 0.01);
}

void check_writing(const VideoFormat& format, Size source_size, StorageChoice storage) {
    const Picture picture = noise(source_size);
    Frame source = to_frame(picture);
    source.format.field_order = format.field_order;
    const Frame frame = converted(source, format, storage);
    const Equations equations{format};
    const Picture samples =
        paint(format.size, [&](int x, int y) { return equations.to_samples(picture.at(x, y)); });

    double worst = 0;
    for (int channel = 0; channel < 4; ++channel) {
        for (int y = 0; y < format.size.height && format.pixels.channels[channel].step; ++y) {
            for (int x = 0; x < format.size.width; ++x) {
                const double level =
                    mixed(ChromaAxis::across(format, channel).writing(x),
                          ChromaAxis::down(format, channel, y).writing(y),
                          [&](int column, int row) { return samples.at(column, row)[channel]; });
                worst = std::max(
                    worst, std::abs(std::clamp(level, 0.0, equations.top) - sample_at(frame, channel, x, y)));
            }
        }
    }
    CHECK(worst <= 0.51);
}

} // namespace

TEST_CASE("every layout converts both ways, at any size") {
    for (const auto& [name, pixels, fields, siting] : layouts) {
        for (const Way& way : both_storages) {
            for (const Size size : awkward_sizes) {
                INFO(name << ", " << way.name() << ", " << size.width << "x" << size.height);
                VideoFormat format = VideoFormat{.size = size, .field_order = fields}.stored_as(pixels);
                format.chroma_siting = siting;
                check_reading(format, way.storage);
                check_writing(format, size, way.storage);
            }
        }
    }
}

TEST_CASE("every layout comes through copy with the same bytes, beyond RGB too") {
    for (const auto& [name, pixels, fields, siting] : layouts) {
        for (const Way& way : both_storages) {
            INFO(name << ", " << way.name());
            VideoFormat format = VideoFormat{.size = {38, 8}, .field_order = fields}.stored_as(pixels);
            format.chroma_siting = siting;
            const Frame frame = random_frame(format);
            const Frame copy =
                apply(engine(way.storage), request_for(format, {"copy"}, pixels), {frame}).at(0);
            CHECK(std::memcmp(copy.planes[0].data, frame.planes[0].data, packed_bytes(format)) == 0);
        }
    }
}

TEST_CASE("each frame's matrix and range are used both ways") {
    for (const Matrix matrix : {Matrix::bt601, Matrix::bt709, Matrix::bt2020}) {
        for (const bool full_range : {false, true}) {
            const VideoFormat format{
                .size = {34, 6}, .pixels = pixels::yuv420, .colour = {matrix, full_range}};
            check_reading(format, StorageChoice::buffer);
            check_writing(format, format.size, StorageChoice::buffer);
        }
    }
}

TEST_CASE("an odd picture fills an even frame by repeating its last row and column") {
    for (const Way& way : both_storages)
        check_writing(VideoFormat{.size = {34, 8}}.stored_as(pixels::yuv420), {33, 7}, way.storage);
}

} // namespace pixelmill::test
