#include "core/error.hpp"
#include "filter/builtin/filter_setup.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace pixelmill {
namespace {

/// A border that is not opaque needs alpha.
void allow_for_border(const Filter& filter, FilterSetup& setup) {
    if (filter.numbers("color")[3] == 1 || setup.result.pixels.has_alpha())
        return;
    setup.result.pixels = setup.result.pixels.with_alpha();
    setup.suits_planes = false;
}

/// How whole pixels move along one side: pixel n of the result is the source's `first` + n, or `first` - n.
struct PixelMove {
    int first = 0;
    bool mirrored = false;

    static PixelMove mirror_if(bool mirrored, int length) { return {mirrored ? length - 1 : 0, mirrored}; }

    /// Whether pixels that shared a chroma sample no longer do.
    [[nodiscard]] bool splits_blocks(ChromaAxis from, ChromaAxis to) const {
        return from.shift && (!to.shift || (first % 2 == 0) == mirrored);
    }

    /// How far the chroma of the result lies from the source's sample that the same move on planes finds.
    [[nodiscard]] double chroma_offset(ChromaAxis from, ChromaAxis to) const {
        return from.sample_at(first + (mirrored ? -1 : 1) * to.pixel_at(0)) - (first >> from.shift);
    }
};

/// Keeps chroma in its place among the pixels, for the latest pass. The moves follow any transposition.
/// Returns whether pixels that shared a chroma sample still do.
bool follow_with_chroma(const FilterContext& context, PixelMove across, PixelMove down, FilterSetup& setup) {
    FilterSetup::Pass& pass = setup.passes.back();
    Size& spread = setup.result.colour_spread;
    const ChromaGrid to(context.input);
    ChromaGrid from = to;
    if (pass.walks_columns) {
        std::swap(from.x, from.y);
        std::swap(spread.width, spread.height);
    }
    const Size split{across.splits_blocks(from.x, to.x), down.splits_blocks(from.y, to.y)};
    spread = {spread.width + split.width, spread.height + split.height};

    if (from.x.shift != to.x.shift || (context.before_mask && split != Size{}))
        setup.suits_planes = false;
    else if (!context.before_mask)
        pass.chroma_offset = {across.chroma_offset(from.x, to.x), down.chroma_offset(from.y, to.y)};
    return split == Size{};
}

void rotate_by_quarters(int quarters, const FilterContext& context, FilterSetup& setup) {
    if (quarters == 0)
        return setup.passes.clear();
    const VideoFormat& input = context.input;
    if (quarters == 2) {
        setup.passes = {{"half_turn", input.size}};
    } else {
        setup.passes = {
            {.function = "quarter", .size = {input.size.height, input.size.width}, .walks_columns = true}};
        setup.set("clockwise", quarters == 1);
        setup.result.sample_aspect = {input.sample_aspect.den, input.sample_aspect.num};
    }
    const Size size = setup.passes[0].size;
    follow_with_chroma(context, PixelMove::mirror_if(quarters != 3, size.width),
                       PixelMove::mirror_if(quarters != 1, size.height), setup);
}

} // namespace

int even_side(double length) {
    return 2 * static_cast<int>(std::clamp<double>(std::round(length / 2), 1, max_frame_side));
}

Size fitted_size(double shape, Size frame) {
    // A side that is one pixel short is so only through rounding, and gets no border.
    const auto side = [](double wanted, int most) {
        return wanted > most - 2 ? most : std::max(1, static_cast<int>(std::lround(wanted)));
    };
    return {side(frame.height * shape, frame.width), side(frame.width / shape, frame.height)};
}

void add_border(const Filter& filter, const FilterContext& context, Size picture, Size frame,
                FilterSetup& setup) {
    setup.passes.push_back({"border", frame});
    allow_for_border(filter, setup);
    const bool whole_blocks = follow_with_chroma(context, {(picture.width - frame.width) / 2},
                                                 {(picture.height - frame.height) / 2}, setup);
    // On planes, no chroma sample may belong to both the picture and the border.
    const ChromaGrid grid(context.input);
    if (!whole_blocks || (grid.x.shift && picture.width % 2 && picture.width != frame.width) ||
        (grid.y.shift && picture.height % 2 && picture.height != frame.height))
        setup.suits_planes = false;
}

void host::flip(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const Size size = context.input.size;
    follow_with_chroma(context, PixelMove::mirror_if(filter.value("direction") != "vertical", size.width),
                       PixelMove::mirror_if(filter.value("direction") != "horizontal", size.height), setup);
}

void host::crop(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    // The start and length along one side.
    const auto span_of = [&](SizeError::Side side, const std::string& start_key,
                             const std::string& length_key, int available) {
        const int start = int_value(filter, start_key);
        const int length = int_value(filter, length_key) > 0 ? int_value(filter, length_key)
                                                             : available - std::max(start, 0);
        if (length < 1 || std::max(start, 0) + length > available)
            throw SizeError(side,
                            fmt::format("{} and {} reach beyond the picture, which is {}x{}", start_key,
                                        length_key, context.input.size.width, context.input.size.height));
        return std::pair(start < 0 ? (available - length) / 2 : start, length);
    };
    const auto [left, width] = span_of(SizeError::Side::width, "x", "width", context.input.size.width);
    const auto [top, height] = span_of(SizeError::Side::height, "y", "height", context.input.size.height);
    if (Size{width, height} == context.input.size)
        return setup.passes.clear();
    setup.passes[0].size = {width, height};
    setup.values["corner"] = numbers_of(left, top);
    const ChromaGrid grid(context.input);
    setup.values["chroma_corner"] = numbers_of(left >> grid.x.shift, top >> grid.y.shift);
    if (follow_with_chroma(context, {left}, {top}, setup))
        setup.crop = {left, top, {width, height}};
    if (filter.has_keyframes() && context.before_mask) // Some of its places will split chroma samples.
        setup.suits_planes = false;
}

void host::rotate(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const double degrees = filter.number("angle");
    // A picture that spins keeps its size as it passes a right angle.
    if (std::fmod(degrees, filter.has_keyframes("angle") ? 360 : 90) == 0)
        return rotate_by_quarters(static_cast<int>(degrees / 90 + 4) % 4, context, setup);

    // The picture is rotated as it is displayed, so pixels that are not square must be allowed for.
    const double aspect = context.input.sample_aspect.value();
    const double cosine = std::cos(degrees * std::numbers::pi / 180);
    const double sine = std::sin(degrees * std::numbers::pi / 180);
    setup.values["back"] = Numbers{cosine, sine / aspect, -sine * aspect, cosine};

    Size size = context.input.size;
    if (filter.number("expand") != 0) {
        const auto even_above = [](double side) { return 2 * static_cast<int>(std::ceil(side / 2)); };
        size = {even_above(size.width * std::abs(cosine) + size.height * std::abs(sine) / aspect),
                even_above(size.width * std::abs(sine) * aspect + size.height * std::abs(cosine))};
    }
    setup.passes = {{"oblique", size}};
    setup.suits_planes = false;
    allow_for_border(filter, setup);
}

void host::pad(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const Size picture = context.input.size;
    const Size asked{int_value(filter, "width"), int_value(filter, "height")};
    const Size frame{asked.width ? asked.width : picture.width, asked.height ? asked.height : picture.height};
    if (frame.width < picture.width || frame.height < picture.height)
        throw SizeError(
            frame.width < picture.width ? SizeError::Side::width : SizeError::Side::height,
            fmt::format("a frame of {}x{} cannot hold the picture of {}x{}: scale or crop it first",
                        frame.width, frame.height, picture.width, picture.height));
    setup.passes.clear();
    if (frame != picture)
        add_border(filter, context, picture, frame, setup);
}

} // namespace pixelmill
