#include "core/error.hpp"
#include "filter/builtin/filter_setup.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace pixelmill {
namespace {

/// A border that is not opaque needs alpha.
void allow_for_border(const Filter& filter, FilterSetup& setup) {
    if (filter.numbers("color")[3] < 1)
        setup.result.pixels = setup.result.pixels.with_alpha();
}

void rotate_by_quarters(int quarters, const VideoFormat& input, FilterSetup& setup) {
    if (quarters == 0) {
        setup.passes.clear();
    } else if (quarters == 2) {
        setup.passes = {{"half_turn", input.size}};
    } else {
        setup.passes = {
            {.function = "quarter", .size = {input.size.height, input.size.width}, .walks_columns = true}};
        setup.set("clockwise", quarters == 1);
        setup.result.sample_aspect = {input.sample_aspect.den, input.sample_aspect.num};
    }
}

} // namespace

int even_side(double length) {
    return 2 * static_cast<int>(std::clamp<double>(std::round(length / 2), 1, max_frame_side));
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
}

void host::rotate(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const double degrees = filter.number("angle");
    if (std::fmod(degrees, 90) == 0)
        return rotate_by_quarters(static_cast<int>(degrees / 90 + 4) % 4, context.input, setup);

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
    if (frame == picture)
        return setup.passes.clear();
    setup.passes[0].size = frame;
    allow_for_border(filter, setup);
}

} // namespace pixelmill
