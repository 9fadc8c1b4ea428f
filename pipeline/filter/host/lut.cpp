#include "core/files.hpp"
#include "filter/host/cube_file.hpp"
#include "filter/host/preparation.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace pixelmill {
namespace {

void describe_grid(const std::string& name, const CubeFile::Table& table, Preparation& preparation) {
    Numbers scale(4);
    Numbers offset(4);
    for (int channel = 0; channel < 3; ++channel) {
        scale[channel] = (table.size - 1) / static_cast<double>(table.high[channel] - table.low[channel]);
        offset[channel] = -table.low[channel] * scale[channel];
    }
    preparation.values[name + "_size"] = Numbers{static_cast<double>(table.size)};
    preparation.values[name + "_scale"] = std::move(scale);
    preparation.values[name + "_offset"] = std::move(offset);
}

/// The two tables of 10-bit fields that lut.cl describes.
void pack_cube(const CubeFile::Table& cube, bool deep, Preparation& preparation) {
    float low = 0;
    float high = 1;
    for (const CubeFile::Triple& point : cube.points) {
        low = std::min(low, std::ranges::min(point));
        high = std::max(high, std::ranges::max(point));
    }
    // Ten bits over the unit range are four to an 8-bit level. A wider range spreads them too thin.
    const bool fine = deep || high - low > 1.25F;
    const double step = (high - low) / 1023.0;

    const std::size_t count = cube.points.size();
    Bytes packed((fine ? 2 : 1) * count * sizeof(std::uint32_t));
    for (std::size_t i = 0; i < count; ++i) {
        std::array<std::uint32_t, 2> words{};
        for (int channel = 0; channel < 3; ++channel) {
            const double steps = (cube.points[i][channel] - low) / step;
            const auto level =
                static_cast<std::uint32_t>(fine ? std::lround(steps * 1024) : std::lround(steps) << 10);
            words[0] |= level >> 10 << 10 * channel;
            words[1] |= (level & 1023) << 10 * channel;
        }
        for (std::size_t table = 0; table < (fine ? 2 : 1); ++table)
            std::memcpy(&packed[(table * count + i) * sizeof words[0]], &words[table], sizeof words[0]);
    }
    preparation.values["cube"] = std::move(packed);
    preparation.values["fine"] = Numbers{fine ? 1.0 : 0.0};
    preparation.values["level_scale"] = Numbers{step};
    preparation.values["level_offset"] = Numbers{low};
}

} // namespace

void host::lut(const Filter& filter, const Setting& setting, Preparation& preparation) {
    const auto path = filter.path("file");
    const CubeFile file = CubeFile::parse(read_text_file(path, CubeFile::max_bytes), path);

    Numbers curves;
    for (const CubeFile::Triple& point : file.curves.points)
        curves.insert(curves.end(), point.begin(), point.end());
    preparation.values["curves"] = std::move(curves);
    describe_grid("curves", file.curves, preparation);
    describe_grid("cube", file.cube, preparation);
    pack_cube(file.cube, setting.input.pixels.depth > 8, preparation);
}

} // namespace pixelmill
