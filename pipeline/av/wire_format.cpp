#include "av/wire_format.hpp"

#include "core/error.hpp"

#include <algorithm>
#include <climits>

namespace pixelmill::wire {
namespace {

constexpr std::string_view magic = "PXMF";
constexpr unsigned version = 1;
constexpr unsigned placeholder_flag = 1;
constexpr unsigned after_break_flag = 2;

constexpr PixelFormat packed_rgb{.channels = {{{0, 3, 0}, {0, 3, 1}, {0, 3, 2}, {}}}};
/// In the order of pixel_names.
constexpr std::array layouts{pixels::rgba8, packed_rgb, pixels::bgr8, pixels::grey8, pixels::yuv420};

struct Field {
    int offset;
    int bytes;
};

namespace field {
constexpr Field magic{0, 4}, version{4, 2}, header_size{6, 2}, pixels{8, 4}, width{12, 4}, height{16, 4};
constexpr Field stride{20, 4}, pixel_bytes{24, 4}, flags{28, 4}, sequence{32, 8}, time{40, 8};
constexpr Field decoded_at{48, 8}, aspect_num{56, 4}, aspect_den{60, 4};
} // namespace field

void store(Header& header, Field field, std::uint64_t value) {
    for (int i = 0; i < field.bytes; ++i)
        header[field.offset + i] = value >> (8 * i);
}

std::int64_t load(const Header& header, Field field) {
    std::uint64_t value = 0;
    for (int i = 0; i < field.bytes; ++i)
        value |= std::uint64_t{header[field.offset + i]} << (8 * i);
    return static_cast<std::int64_t>(value);
}

int load_int(const Header& header, Field field) {
    return static_cast<int>(std::min<std::int64_t>(load(header, field), INT_MAX));
}

/// Bytes that are not printable become '?', since the text goes into messages.
std::string load_text(const Header& header, Field field) {
    std::string text(header.begin() + field.offset, header.begin() + field.offset + field.bytes);
    std::ranges::replace_if(
        text, [](char c) { return c < ' ' || c > '~'; }, '?');
    return text;
}

void require_layout(const ParsedHeader& frame) {
    const VideoFormat& format = frame.format;
    const int row = format.pixels.row_bytes(0, format.size.width);
    const bool planar = format.pixels.plane_count() > 1;
    constexpr int most_padding = 4096;
    if (frame.stride < row || frame.stride > row + (planar ? 0 : most_padding))
        throw Error("a frame header gives {} bytes per row, where {} pixels take {}", frame.stride,
                    format.size.width, row);
    const std::size_t bytes =
        planar ? packed_bytes(format) : static_cast<std::size_t>(frame.stride) * format.size.height;
    if (frame.pixel_bytes != bytes)
        throw Error("a frame header gives {} bytes of pixels, where {}x{} takes {}", frame.pixel_bytes,
                    format.size.width, format.size.height, bytes);
}

std::string_view nearest_name(const PixelFormat& pixels) {
    const auto* found = std::ranges::find(layouts, pixels);
    return pixel_names()[found == layouts.end() ? 0 : found - layouts.begin()];
}

Header write_header(const Frame& frame, std::int64_t sequence) {
    const VideoFormat& format = frame.format;
    const FrameProperties& properties = frame.properties;
    Header header{};
    std::ranges::copy(magic, header.begin() + field::magic.offset);
    store(header, field::version, version);
    store(header, field::header_size, header.size());
    std::ranges::copy(nearest_name(format.pixels), header.begin() + field::pixels.offset);
    store(header, field::width, format.size.width);
    store(header, field::height, format.size.height);
    store(header, field::stride, frame.planes[0].stride);
    store(header, field::pixel_bytes, packed_bytes(format));
    store(header, field::flags,
          (properties.placeholder ? placeholder_flag : 0) | (properties.after_break ? after_break_flag : 0));
    store(header, field::sequence, sequence);
    store(header, field::time, properties.time.count());
    store(header, field::decoded_at, Time(properties.decoded_at.time_since_epoch()).count());
    store(header, field::aspect_num, format.sample_aspect.num);
    store(header, field::aspect_den, format.sample_aspect.den);
    return header;
}

} // namespace

const std::vector<std::string>& pixel_names() {
    static const std::vector<std::string> names{"RGBA", "RGB3", "BGR3", "GREY", "YU12"};
    return names;
}

VideoFormat sent_as(const VideoFormat& offered, std::string_view name) {
    const auto found = std::ranges::find(pixel_names(), name);
    if (found == pixel_names().end())
        throw UsageError("the pixel format '{}' is not RGBA, RGB3, BGR3, GREY or YU12", name);
    VideoFormat format = offered.stored_as(layouts[found - pixel_names().begin()]);

    // The header has no room for these, so they are fixed.
    if (format.pixels.model == PixelFormat::Model::yuv)
        format.colour.matrix = customary_matrix(format.size);
    format.chroma_siting = ChromaSiting::left;
    format.spatial = {};
    format.colour.full_range = format.pixels.model != PixelFormat::Model::yuv;
    return format;
}

FramesSink::FramesSink(std::string pixels) : pixels_(std::move(pixels)) {
    if (!pixels_.empty())
        sent_as({}, pixels_);
}

VideoFormat FramesSink::accept(const VideoFormat& offered) {
    return sent_as(offered, pixels_.empty() ? nearest_name(offered.pixels) : pixels_);
}

void FramesSink::write(const Frame& frame) {
    index_to_sequence_ = std::max(index_to_sequence_, last_sequence_ + 1 - frame.properties.index);
    last_sequence_ = frame.properties.index + index_to_sequence_;
    send(frame, write_header(frame, last_sequence_), {frame.planes[0].data, packed_bytes(frame.format)});
}

std::string results_json(const Frame& frame) {
    return ResultsLine{frame.properties.index, frame.properties.time, frame.side_data.results}.json();
}

ParsedHeader read_header(const Header& header) {
    if (load_text(header, field::magic) != magic)
        throw Error("a frame starts with '{}', not '{}'", load_text(header, field::magic), magic);
    if (load(header, field::version) != version)
        throw Error("a frame has version {}; this Pixelmill reads {}", load(header, field::version), version);
    if (load(header, field::header_size) < std::ssize(header))
        throw Error("a frame header gives its size as {}, not 64", load(header, field::header_size));

    VideoFormat picture{.size = {load_int(header, field::width), load_int(header, field::height)}};
    require_frame_size(picture.size, "a frame header");
    if (const Rational aspect{load_int(header, field::aspect_num), load_int(header, field::aspect_den)};
        aspect.num > 0 && aspect.den > 0)
        picture.sample_aspect = aspect;

    ParsedHeader frame{.extra_header_bytes = load(header, field::header_size) - header.size(),
                       .stride = load_int(header, field::stride),
                       .pixel_bytes = static_cast<std::size_t>(load(header, field::pixel_bytes))};
    try {
        frame.format = sent_as(picture, load_text(header, field::pixels));
    } catch (const UsageError& error) {
        throw Error("a frame header: {}", error.what());
    }
    require_layout(frame);

    const auto flags = load(header, field::flags);
    frame.properties = {.time = Time(load(header, field::time)),
                        .decoded_at =
                            std::chrono::system_clock::time_point(Time(load(header, field::decoded_at))),
                        .placeholder = (flags & placeholder_flag) != 0,
                        .after_break = (flags & after_break_flag) != 0};
    return frame;
}

} // namespace pixelmill::wire
