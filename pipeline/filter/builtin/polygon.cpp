#include "filter/builtin/polygon.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "filter/parse/filter_file.hpp"

#include <algorithm>
#include <cmath>

namespace pixelmill {
namespace {

bool lies_on_one_line(const Polygon& polygon) {
    const Corner start = polygon[0];
    const Corner far = std::ranges::max(
        polygon, {}, [&](Corner corner) { return std::hypot(corner.x - start.x, corner.y - start.y); });
    return std::ranges::all_of(polygon, [&](Corner corner) {
        return std::abs((far.x - start.x) * (corner.y - start.y) - (far.y - start.y) * (corner.x - start.x)) <
               1e-6;
    });
}

} // namespace

std::vector<Polygon> read_polygons(const Filter& filter, const std::string& key, Size size) {
    const std::string text = filter.value(key).value_or("");
    if (text.empty())
        return {};
    std::vector<Polygon> polygons;
    for (const std::string_view group : split(text, ';')) {
        const Numbers numbers = filter.file().parameter(key)->numbers(group, filter.sizes_for(key));
        if (numbers.size() < 6 || numbers.size() % 2 != 0)
            throw UsageError("{}: '{}' is not x,y of three or more corners", key, group);
        Polygon& polygon = polygons.emplace_back();
        for (std::size_t i = 0; i < numbers.size(); i += 2)
            polygon.push_back({numbers[i] * size.width, numbers[i + 1] * size.height});
        if (lies_on_one_line(polygon))
            throw UsageError("{}: the corners of '{}' lie on one line, so it covers nothing", key, group);
    }
    return polygons;
}

// A pixel is covered if an edge passes through it, or if its centre lies inside the polygon.
void scan_polygon(const Polygon& polygon, Size size, const std::function<void(int, int, int)>& cover) {
    // A corner that is meant to lie on the border between two pixels may miss it by a rounding error.
    constexpr double slack = 1e-6;
    const auto pixels_within = [](double a, double b, int count) {
        return std::pair(std::max(static_cast<int>(std::floor(std::min(a, b) + slack)), 0),
                         std::min(static_cast<int>(std::ceil(std::max(a, b) - slack)), count));
    };
    const auto cover_between = [&](int row, double a, double b) {
        if (const auto [first, end] = pixels_within(a, b, size.width); first < end)
            cover(row, first, end);
    };

    // Where edges cross the middle of each row, and whether downwards or upwards.
    std::vector<std::vector<std::pair<double, int>>> crossings(size.height);
    for (std::size_t i = 0; i < polygon.size(); ++i) {
        const Corner from = polygon[i];
        const Corner to = polygon[(i + 1) % polygon.size()];
        const auto x_at = [&](double y) {
            return std::lerp(from.x, to.x, std::clamp((y - from.y) / (to.y - from.y), 0.0, 1.0));
        };
        const auto [first, end] = pixels_within(from.y, to.y, size.height);
        for (int row = first; row < end; ++row) {
            if (from.y == to.y)
                cover_between(row, from.x, to.x);
            else
                cover_between(row, x_at(row), x_at(row + 1));
            if ((from.y <= row + 0.5) != (to.y <= row + 0.5))
                crossings[row].emplace_back(x_at(row + 0.5), to.y > from.y ? 1 : -1);
        }
    }

    for (int row = 0; row < size.height; ++row) {
        std::ranges::sort(crossings[row]);
        int winding = 0;
        for (std::size_t i = 0; i + 1 < crossings[row].size(); ++i)
            if ((winding += crossings[row][i].second) != 0)
                cover_between(row, crossings[row][i].first, crossings[row][i + 1].first);
    }
}

} // namespace pixelmill
