#include "core/error.hpp"
#include "filter/host/preparation.hpp"

#include <cmath>
#include <numbers>

namespace pixelmill {
namespace {

/// A border that is not opaque needs alpha.
void allow_for_border(const Filter& filter, Preparation& preparation) {
    if (filter.numbers("color")[3] < 1)
        preparation.result.pixels = preparation.result.pixels.with_alpha();
}

void rotate_by_quarters(int quarters, const VideoFormat& input, Preparation& preparation) {
    if (quarters == 0) {
        preparation.passes.clear();
    } else if (quarters == 2) {
        preparation.passes = {{"half_turn", input.size}};
    } else {
        preparation.passes = {{"quarter", {input.size.height, input.size.width}}};
        preparation.set("clockwise", quarters == 1);
        preparation.result.sample_aspect = {input.sample_aspect.den, input.sample_aspect.num};
    }
}

} // namespace

void host::rotate(const Filter& filter, const Setting& setting, Preparation& preparation) {
    const double degrees = filter.number("angle");
    if (std::fmod(degrees, 90) == 0)
        return rotate_by_quarters(static_cast<int>(degrees / 90 + 4) % 4, setting.input, preparation);

    // The turn is of the picture as it is shown, whatever the shape of its pixels.
    const double aspect = setting.input.sample_aspect.value();
    const double cosine = std::cos(degrees * std::numbers::pi / 180);
    const double sine = std::sin(degrees * std::numbers::pi / 180);
    preparation.values["back"] = Numbers{cosine, sine / aspect, -sine * aspect, cosine};

    Size size = setting.input.size;
    if (filter.number("expand") != 0) {
        const auto even_above = [](double side) { return 2 * static_cast<int>(std::ceil(side / 2)); };
        size = {even_above(size.width * std::abs(cosine) + size.height * std::abs(sine) / aspect),
                even_above(size.width * std::abs(sine) * aspect + size.height * std::abs(cosine))};
    }
    preparation.passes = {{"oblique", size}};
    allow_for_border(filter, preparation);
}

void host::pad(const Filter& filter, const Setting& setting, Preparation& preparation) {
    const Size picture = setting.input.size;
    const Size asked{whole(filter, "width"), whole(filter, "height")};
    const Size frame{asked.width ? asked.width : picture.width, asked.height ? asked.height : picture.height};
    if (frame.width < picture.width || frame.height < picture.height)
        throw UsageError("a frame of {}x{} cannot hold the picture of {}x{}: scale or crop it first",
                         frame.width, frame.height, picture.width, picture.height);
    if (frame == picture)
        return preparation.passes.clear();
    preparation.passes[0].size = frame;
    allow_for_border(filter, preparation);
}

} // namespace pixelmill
