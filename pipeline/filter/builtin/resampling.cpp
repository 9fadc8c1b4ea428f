// The host functions of `scale` and of Gaussian blurs, which both resample along one direction at a time.
#include "filter/builtin/filter_setup.hpp"
#include "filter/builtin/scaled_part.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace pixelmill {
namespace {

/// A resampling filter along one direction. Distances are in pixels of the source.
struct Resampling {
    int length = 0;          ///< Of the result.
    double first_centre = 0; ///< Where its first pixel lies.
    double step = 1;
    double reach = 0;                              ///< Pixels further away have no weight.
    std::function<double(double distance)> weight; ///< In any unit.

    /// The arguments that kernels/filters/resampling.h describes, under names that start with `prefix`.
    [[nodiscard]] FilterSetup::Values tables(const std::string& prefix = "") const;
};

FilterSetup::Values Resampling::tables(const std::string& prefix) const {
    const std::size_t line = padded_to_lanes(length, wide_lanes);
    const auto centre_of = [&](std::size_t i) {
        return first_centre + std::min<double>(i, length - 1) * step;
    };
    Numbers first(line);
    int taps = 1;
    for (std::size_t i = 0; i < line; ++i) {
        first[i] = std::floor(centre_of(i) - reach) + 1;
        taps = std::max(taps, static_cast<int>(std::ceil(centre_of(i) + reach) - first[i]));
    }
    Numbers weights(taps * line);
    for (std::size_t i = 0; i < line; ++i) {
        const double centre = centre_of(i);
        double total = 0;
        for (int tap = 0; tap < taps; ++tap)
            if (const double distance = std::abs(first[i] + tap - centre); distance < reach)
                total += weights[tap * line + i] = weight(distance);
        for (int tap = 0; tap < taps; ++tap)
            weights[tap * line + i] /= total;
    }
    return {{prefix + "first", std::move(first)},
            {prefix + "weights", std::move(weights)},
            {prefix + "taps", numbers_of(taps)}};
}

/// Those of `luma`, and if chroma is subsampled along this direction, those of `chroma` too.
FilterSetup::Values plane_tables(const Resampling& luma, const Resampling& chroma, ChromaAxis axis) {
    FilterSetup::Values values = luma.tables();
    if (axis.shift)
        values.merge(chroma.tables("chroma_"));
    return values;
}

/// A resampling kernel, for pixels of the result that are `stretch` pixels of the source wide.
struct Window {
    double (*reach)(double stretch) = nullptr;
    double (*weight)(double distance, double stretch) = nullptr;
};

/// One whose weight at each distance below `radius` is `curve`, both in pixels of the result.
template <int radius, double (*curve)(double)>
constexpr Window stretched_window{[](double stretch) { return radius * stretch; },
                                  [](double distance, double stretch) { return curve(distance / stretch); }};

double sinc(double x) {
    return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

double tent(double x) {
    return 1 - x;
}

/// Catmull and Rom's.
double cubic(double x) {
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : ((2.5 - 0.5 * x) * x - 4) * x + 2;
}

double lanczos(double x) {
    return sinc(x) * sinc(x / 3);
}

/// In the order of the choices of `method`. The last weighs each pixel by how much of it is covered.
constexpr std::array<Window, 4> windows{
    stretched_window<1, tent>, stretched_window<2, cubic>, stretched_window<3, lanczos>,
    Window{[](double stretch) { return (stretch + 1) / 2; },
           [](double distance, double stretch) { return std::min((stretch + 1) / 2 - distance, 1.0); }}};

/// Scales the middle `shown` pixels of `from` to `to`. Each axis says where chroma lies, before and after.
FilterSetup::Values scaling_tables(int from, int shown, int to, const Window& window, ChromaAxis before,
                                   ChromaAxis after) {
    const double pixel_step = static_cast<double>(shown) / to;
    const int first_shown = (from - shown) / 2;
    const auto resampling = [&](ChromaAxis source, ChromaAxis result) -> Resampling {
        const double step = pixel_step * (1 << result.shift) / (1 << source.shift);
        // When shrinking, the kernel is widened to the size of the result's samples, to prevent aliasing.
        const double stretch = std::max(step, 1.0);
        return {.length = result.samples_for(to),
                .first_centre =
                    source.sample_at(first_shown + (pixel_step - 1) / 2 + result.pixel_at(0) * pixel_step),
                .step = step,
                .reach = window.reach(stretch),
                .weight = [&window, stretch](double distance) { return window.weight(distance, stretch); }};
    };
    return plane_tables(resampling({}, {}), resampling(before, after), before);
}

/// See FilterSetup::passes_from_planes.
std::vector<FilterSetup::Pass> shrinking_to_full_chroma(const VideoFormat& input, Size shown, Size to,
                                                        const Window& window) {
    const ChromaGrid grid(input);
    const Size from = input.size;
    return {{.function = "down",
             .size = {from.width, to.height},
             .values = scaling_tables(from.height, shown.height, to.height, window, grid.y, {}),
             .subsampling = Size{1 << grid.x.shift, 1}},
            {.function = "across",
             .size = to,
             .values = scaling_tables(from.width, shown.width, to.width, window, grid.x, {}),
             .subsampling = Size{1, 1}}};
}

/// The function of scale.cl that shrinks `from` to `to` in one pass, or null. Chroma must shrink by the same
/// factor.
const char* block_mean(Size from, Size to) {
    for (int side = 2; const char* function : {"to_half", "to_third", "to_quarter"}) {
        if (to.width % 2 == 0 && to.height % 2 == 0 && from == Size{to.width * side, to.height * side})
            return function;
        ++side;
    }
    return nullptr;
}

/// The sample aspect ratio at which a picture of `size` has the shape of `input`.
Rational aspect_for(Size size, const VideoFormat& input) {
    const double shape = input.shape();
    // If the shapes differ only because a side was rounded, the pixels count as square.
    if (std::abs(size.height * shape - size.width) <= 1 || std::abs(size.width / shape - size.height) <= 1)
        return {1, 1};
    std::int64_t num = std::int64_t{input.sample_aspect.num} * input.size.width * size.height;
    std::int64_t den = std::int64_t{input.sample_aspect.den} * input.size.height * size.width;
    const std::int64_t common = std::gcd(num, den);
    // H.264 and HEVC have 16 bits for each term.
    const double excess = std::max(static_cast<double>(std::max(num /= common, den /= common)) / 65535, 1.0);
    const auto term = [&](double value) {
        return std::max(1, static_cast<int>(std::lround(value / excess)));
    };
    return {term(num), term(den)};
}

/// One side of VideoFormat::colour_spread, after `from` pixels have become `to`.
int scaled_spread(int spread, int from, int to) {
    return std::min(static_cast<int>(std::ceil(1.0 * spread * to / from)), to);
}

/// From this sigma on, it takes fewer taps to shrink the picture and enlarge it again than to blur it
/// directly.
constexpr double least_wide_sigma = 2.5;
/// The distance between the small picture's pixels, in sigmas. The error is about exp(-4.9 / this^2).
constexpr double small_pixel = 0.83;

double gaussian_weight(double distance, double sigma) {
    return std::exp(-0.5 * distance * distance / (sigma * sigma));
}

Numbers narrow_weights(double sigma) {
    // Three sigmas leave out 0.3% of the weight. Tap i stands for the width from i - 0.5 to i + 0.5.
    const int radius = static_cast<int>(std::ceil(3 * sigma - 0.5));
    Numbers weights{1};
    double total = 1;
    for (int i = 1; i <= radius; ++i)
        total += 2 * weights.emplace_back(gaussian_weight(i, sigma));
    for (double& weight : weights)
        weight /= total;
    return weights;
}

/// The tables that shrink a side of `length` pixels, and those that enlarge it again. The small picture has
/// as many samples of chroma as of luma.
struct RoundTrip {
    RoundTrip(int length, double sigma, ChromaAxis axis) {
        const double step = small_pixel * sigma;
        const double half = sigma / std::numbers::sqrt2;
        const double reach = 3.5 * half; // Six small pixels.
        // The small picture extends beyond the edges by as much as enlarging it will read.
        small_length = static_cast<int>(std::ceil((length - 1 + 2 * reach) / step)) + 1;

        // `pitch` is the number of pixels from one sample to the next.
        const auto shrinking = [&](double pitch) -> Resampling {
            return {small_length, -reach / pitch, step / pitch, reach / pitch,
                    [=](double x) { return gaussian_weight(x * pitch, half); }};
        };
        const auto growing = [&](double pitch, int samples) -> Resampling {
            return {samples, reach / step, pitch / step, reach / step,
                    [=](double x) { return gaussian_weight(x * step, half); }};
        };
        shrink = plane_tables(shrinking(1), shrinking(2), axis);
        grow = plane_tables(growing(1, length), growing(2, axis.samples_for(length)), axis);
    }

    int small_length = 0;
    FilterSetup::Values shrink;
    FilterSetup::Values grow;
};

} // namespace

Filter scale_filter(Size size, std::string_view method) {
    return Filter::parse(fmt::format("scale width={} height={} method={}", size.width, size.height, method));
}

Size scaled_size(Size asked, const VideoFormat& input) {
    if (asked == Size{} && input.sample_aspect.num == input.sample_aspect.den)
        return input.size;
    if (asked.width && !asked.height)
        return {asked.width, even_side(asked.width / input.shape())};
    const int height = asked.height ? asked.height : input.size.height;
    return {asked.width ? asked.width : even_side(height * input.shape()), height};
}

VideoFormat resized_format(const VideoFormat& input, Size size) {
    VideoFormat result = input;
    result.size = size;
    if (size != input.size)
        result.sample_aspect = aspect_for(size, input);
    for (const auto side : {&Size::width, &Size::height})
        result.colour_spread.*side = scaled_spread(input.colour_spread.*side, input.size.*side, size.*side);
    return result;
}

Size scaled_part(const Filter& scale, const VideoFormat& input) {
    const Size frame{int_value(scale, "width"), int_value(scale, "height")};
    return frame.area() > 0 && scale.value("fit") == "crop"
               ? fitted_size(frame.width / input.sample_aspect.value() / frame.height, input.size)
               : input.size;
}

void host::scale(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const VideoFormat& input = context.input;
    const Size from = input.size;
    const Size asked{int_value(filter, "width"), int_value(filter, "height")};
    const Size frame = scaled_size(asked, input);
    // With one side or none given, the size has the picture's shape already.
    const std::string fit = asked.area() > 0 ? filter.value("fit").value() : "stretch";
    const Size to = fit == "pad" ? fitted_size(input.shape(), frame) : frame;
    const Size shown = scaled_part(filter, input);
    const Window& window = windows.at(int_value(filter, "method"));
    setup.passes.clear();
    // Colours are weighted by their alpha, which the chroma planes lack.
    setup.suits_planes = !input.pixels.has_alpha();
    setup.suits_wide_lanes = true;

    const ChromaGrid grid(input);
    const auto changes = [&](int Size::*side) { return to.*side != from.*side || shown.*side != from.*side; };
    const auto add = [&](const char* function, Size size, int Size::*side, ChromaAxis axis) {
        setup.passes.push_back(
            {.function = function,
             .size = size,
             .values = scaling_tables(from.*side, shown.*side, to.*side, window, axis, axis)});
        int& spread = setup.result.colour_spread.*side;
        spread = scaled_spread(spread, shown.*side, to.*side);
    };
    if (const char* function =
            filter.value("method") == "area" && shown == from ? block_mean(from, to) : nullptr) {
        setup.passes.push_back({function, to});
        setup.suits_wide_lanes = false;
    } else {
        // The horizontal pass costs more for each pixel, so it runs at the smaller of the two heights.
        if (to.height < from.height)
            add("down", {from.width, to.height}, &Size::height, grid.y);
        if (changes(&Size::width))
            add("across", {to.width, std::min(from.height, to.height)}, &Size::width, grid.x);
        if (changes(&Size::height) && to.height >= from.height)
            add("down", to, &Size::height, grid.y);
        if (to.width < shown.width && to.height < shown.height && setup.suits_planes && !context.before_mask)
            setup.passes_from_planes = shrinking_to_full_chroma(input, shown, to, window);
    }
    if (to != frame)
        add_border(filter, context, to, frame, setup);

    if (fit != "stretch")
        setup.result.sample_aspect = {1, 1};
    else if (to != from)
        setup.result.sample_aspect = aspect_for(to, input);
    if (to != frame || shown != from)
        setup.result.spatial = {};
}

/// The passes that kernels/filters/gaussian.h describes, for the filter's `sigma`.
void host::gaussian(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const double sigma = filter.number("sigma");
    const ChromaGrid grid(context.input);
    setup.suits_wide_lanes = true;
    if (sigma < least_wide_sigma) {
        setup.values["weights"] = narrow_weights(sigma);
        setup.passes.at(0).values["chroma_weights"] = narrow_weights(sigma / (1 << grid.x.shift));
        setup.passes.at(1).values["chroma_weights"] = narrow_weights(sigma / (1 << grid.y.shift));
        return;
    }

    const Size size = context.input.size;
    const RoundTrip across(size.width, sigma, grid.x);
    const RoundTrip down(size.height, sigma, grid.y);
    const Size small{across.small_length, down.small_length};
    const Size strip{size.width, small.height};
    const Size in_strip{1 << grid.x.shift, 1};
    setup.passes = {
        {.function = "shrink_down", .size = strip, .values = down.shrink, .subsampling = in_strip},
        {.function = "resize_across", .size = small, .values = across.shrink, .subsampling = Size{1, 1}},
        {.function = "resize_across", .size = strip, .values = across.grow, .subsampling = in_strip},
        {.function = "grow_down", .size = size, .values = down.grow}};
}

} // namespace pixelmill
