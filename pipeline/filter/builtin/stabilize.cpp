// Lays out the motion search of kernels/filters/stabilize.cl, and smooths the camera's path.
//
// A frame's correction depends only on the frames around it, so a segment of a file gets the same one.
#include "filter/builtin/camera_motion.hpp"
#include "filter/builtin/filter_setup.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

namespace pixelmill {
namespace {

/// The fine copy of the luma and the blocks in it. Lengths are in its pixels.
struct MotionSearch {
    // As in stabilize.cl.
    static constexpr Size grid{16, 12};
    static constexpr int blocks = grid.width * grid.height;
    static constexpr int block_side = 16;
    static constexpr int margin = 112; ///< For both searches' reach, a block, and a lane.

    int factor = 1;
    Size size;
    double pixel_shape = 1;
    PlanePoint centre;

    explicit MotionSearch(const VideoFormat& picture)
        : size(picture.size), pixel_shape(picture.sample_aspect.value()) {
        constexpr std::size_t most_pixels = 250'000;
        for (; size.area() > most_pixels; factor *= 2)
            size = {(size.width + 1) / 2, (size.height + 1) / 2};
        centre = PlanePoint(picture.size.width, picture.size.height) / (2.0 * factor);
    }

    [[nodiscard]] int pitch() const { return padded_to_lanes(size.width) + 2 * margin; }
    [[nodiscard]] PlanePoint in_square_pixels(PlanePoint point) const {
        return {point.real() * pixel_shape, point.imag()};
    }

    /// The blocks are spread evenly, one block away from the edges, and start at a pixel of the coarse copy.
    [[nodiscard]] PlanePoint corner(int block) const {
        const auto place = [](int number, int count, int length) {
            const int room = std::max(length - 3 * block_side, 0);
            const int coarse = (block_side + room * number / (count - 1)) / 4;
            return 4.0 * coarse;
        };
        return {place(block % grid.width, grid.width, size.width),
                place(block / grid.width, grid.height, size.height)};
    }

    /// The camera's motion from the device's matches, as four numbers. None if it cannot be told.
    Numbers operator()(const Numbers& measured) const {
        std::vector<BlockMatch> matches;
        for (int block = 0; block < blocks; ++block) {
            const auto numbers = std::span(measured).subspan(4 * static_cast<std::size_t>(block), 4);
            const PlanePoint now = corner(block) + PlanePoint(block_side, block_side) / 2.0 - centre;
            const PlanePoint before = now + PlanePoint(numbers[0], numbers[1]);
            constexpr double edge = block_side / 2.0 + 2;
            if (std::abs(before.real()) + edge < centre.real() &&
                std::abs(before.imag()) + edge < centre.imag())
                matches.push_back({in_square_pixels(now), in_square_pixels(before), numbers[2], numbers[3]});
        }
        const auto motion = camera_motion(matches);
        return motion ? Numbers{motion->factor.real(), motion->factor.imag(), motion->shift.real(),
                                motion->shift.imag()}
                      : Numbers();
    }
};

/// Hann's window, which reaches 0 just beyond `radius`.
double bell(int offset, int radius) {
    return 1 + std::cos(std::numbers::pi * offset / (radius + 1));
}

/// Three quarters of the look-ahead smooth the path, and the rest lets the zoom grow before it is needed.
class SteadyPath {
public:
    SteadyPath(const Filter& filter, PlanePoint half_size)
        : zoom_radius_(int_value(filter, "ahead") / 8),
          radius_(int_value(filter, "ahead") - 2 * zoom_radius_), least_zoom_(filter.number("zoom")),
          most_zoom_(std::max(least_zoom_, filter.number("most_zoom"))),
          borders_(filter.number("borders") != 0), half_size_(half_size) {}

    [[nodiscard]] int earlier_frames() const { return 2 * radius_ + zoom_radius_; }

    std::vector<RetimedFrame> operator()(const FrameWindow& window) const {
        const double zoom = borders_ ? least_zoom_ : smooth_zoom(window);
        const Similarity whole = correction(window, 0);
        const auto [factor, shift] = borders_ ? whole : limited(whole, zoom);
        const double shape = half_size_.real() / half_size_.imag();
        const PlanePoint back = factor / zoom;
        return {
            {.time = window[0].properties.time,
             .duration = window[0].properties.duration,
             .decision = {back.real(), -back.imag() / shape, back.imag() * shape, back.real(),
                          shift.real() / (2 * half_size_.real()), shift.imag() / (2 * half_size_.imag())}}};
    }

private:
    /// From the frame at `offset` to the one before.
    static std::optional<Similarity> motion(const FrameWindow& window, int offset) {
        if (!window.has(offset) || !window.has(offset - 1) || window[offset].measured.empty())
            return std::nullopt;
        const Numbers& numbers = window[offset].measured;
        return Similarity{{numbers[0], numbers[1]}, {numbers[2], numbers[3]}};
    }

    /// From the steady camera's picture to the frame at `own`. It fits a straight line to the camera's
    /// positions in that shot. Unlike their mean, that does not lag behind a pan at the shot's ends.
    [[nodiscard]] Similarity correction(const FrameWindow& window, int own) const {
        std::array<double, 3> moments{bell(0, radius_), 0, 0}; // The sums of weight * time^n.
        std::array<PlanePoint, 2> turns;                       // The same of the factors' logarithms,
        std::array<PlanePoint, 2> shifts;                      // and of the shifts.
        for (const int direction : {-1, 1}) {
            Similarity position;
            for (int distance = 1; distance <= radius_; ++distance) {
                const int offset = own + direction * distance;
                const auto step = motion(window, direction > 0 ? offset : offset + 1);
                if (!step)
                    break;
                position = position.after(direction > 0 ? *step : step->inverse());
                const double weight = bell(distance, radius_);
                const double time = to_seconds(window[offset].properties.time - window[own].properties.time);
                const PlanePoint turn = weight * std::log(position.factor);
                moments = {moments[0] + weight, moments[1] + weight * time,
                           moments[2] + weight * time * time};
                turns = {turns[0] + turn, turns[1] + turn * time};
                shifts = {shifts[0] + weight * position.shift, shifts[1] + weight * time * position.shift};
            }
        }
        const double determinant = moments[0] * moments[2] - moments[1] * moments[1];
        if (determinant <= 0)
            return {};
        const auto fitted = [&](const std::array<PlanePoint, 2>& sums) {
            return (moments[2] * sums[0] - moments[1] * sums[1]) / determinant;
        };
        return {std::exp(fitted(turns)), fitted(shifts)};
    }

    /// The least with which the result's corners stay within the frame.
    [[nodiscard]] double zoom_for(const Similarity& correction) const {
        const double along = std::abs(correction.factor.real());
        const double aside = std::abs(correction.factor.imag());
        const auto needed = [&](double half, double other_half, double shift) {
            const double room = half - std::abs(shift);
            return room > 0 ? (along * half + aside * other_half) / room : HUGE_VAL;
        };
        return std::max(needed(half_size_.real(), half_size_.imag(), correction.shift.real()),
                        needed(half_size_.imag(), half_size_.real(), correction.shift.imag()));
    }

    /// A mean of maxima, each of which includes the window's own frame. They reach further back than ahead,
    /// so that the zoom stays level while the shake lasts.
    [[nodiscard]] double smooth_zoom(const FrameWindow& window) const {
        const int first = -zoom_radius_ - radius_;
        std::vector<double> needed;
        for (int offset = first; offset <= 2 * zoom_radius_; ++offset)
            needed.push_back(std::clamp(window.has(offset) ? zoom_for(correction(window, offset)) : 1.0,
                                        least_zoom_, most_zoom_));
        double sum = 0;
        double weights = 0;
        for (int offset = -zoom_radius_; offset <= zoom_radius_; ++offset) {
            const auto middle = needed.begin() + (offset - first);
            sum +=
                bell(offset, zoom_radius_) * *std::max_element(middle - radius_, middle + zoom_radius_ + 1);
            weights += bell(offset, zoom_radius_);
        }
        return sum / weights;
    }

    /// As much of a correction as shows no border at this zoom.
    [[nodiscard]] Similarity limited(const Similarity& whole, double zoom) const {
        const auto part = [&](double share) {
            return Similarity{std::exp(share * std::log(whole.factor)), share * whole.shift};
        };
        constexpr int precise_enough = 20;
        double share = 0;
        for (int bit = 1; bit <= precise_enough; ++bit)
            if (const double more = share + std::ldexp(1, -bit); zoom_for(part(more)) <= zoom)
                share = more;
        return part(share);
    }

    int zoom_radius_;
    int radius_;
    double least_zoom_;
    double most_zoom_;
    bool borders_;
    PlanePoint half_size_;
};

} // namespace

void host::stabilize(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const MotionSearch search(context.input);
    constexpr int blocks = MotionSearch::blocks;
    const auto measuring = [](const std::string& function, Size size) {
        return FilterSetup::Pass{.function = function, .size = size, .measures = true};
    };
    setup.passes = {measuring("shrink", search.size),
                    measuring("smooth", search.size),
                    measuring("shrink_again", {(search.size.width + 3) / 4, (search.size.height + 3) / 4}),
                    measuring("search_coarse", {32, 32 * blocks}),
                    measuring("choose_coarse", {1, blocks}),
                    measuring("search_fine", {16, 8 * blocks}),
                    measuring("refine", {1, blocks}),
                    {"steady", context.input.size}};
    setup.suits_planes = setup.suits_wide_lanes = true;

    Numbers corners;
    for (int block = 0; block < blocks; ++block)
        corners.insert(corners.end(), {search.corner(block).real(), search.corner(block).imag()});
    setup.values["corners"] = std::move(corners);
    setup.set("factor", search.factor);
    setup.set("pitch", search.pitch());
    setup.set("origin", MotionSearch::margin * (search.pitch() + 1));
    setup.set("plane_length", (search.size.height + 2 * MotionSearch::margin) * search.pitch());
    setup.values["back"] = decided(0, 4);
    setup.values["offset"] = decided(4, 2);

    const SteadyPath path(filter, search.in_square_pixels(search.centre));
    setup.retiming = Retiming{.earlier_frames = path.earlier_frames(),
                              .later_frames = int_value(filter, "ahead"),
                              .summarise = search,
                              .decide = path};
}

} // namespace pixelmill
