#include "core/files.hpp"
#include "filter/builtin/cube_file.hpp"
#include "filter/builtin/filter_setup.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <list>
#include <mutex>

namespace pixelmill {
namespace {

void describe_grid(const std::string& name, const CubeFile::Table& table, FilterSetup::Values& values) {
    Numbers scale(4);
    Numbers offset(4);
    for (int channel = 0; channel < 3; ++channel) {
        scale[channel] = (table.size - 1) / static_cast<double>(table.high[channel] - table.low[channel]);
        offset[channel] = -table.low[channel] * scale[channel];
    }
    values[name + "_size"] = Numbers{static_cast<double>(table.size)};
    values[name + "_scale"] = std::move(scale);
    values[name + "_offset"] = std::move(offset);
}

/// The two tables of 10-bit fields that lut.cl describes.
void pack_cube(const CubeFile::Table& cube, bool deep, FilterSetup::Values& values) {
    float low = 0;
    float high = 1;
    for (const CubeFile::Triple& point : cube.points) {
        low = std::min(low, std::ranges::min(point));
        high = std::max(high, std::ranges::max(point));
    }
    // Over the range from 0 to 1, ten bits give four steps for each 8-bit level, which is enough. Deeper
    // video or a wider range needs the second table.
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
    values["cube"] = std::move(packed);
    values["fine"] = Numbers{fine ? 1.0 : 0.0};
    values["level_scale"] = Numbers{step};
    values["level_offset"] = Numbers{low};
}

FilterSetup::Values tables_of(const CubeFile& file, bool deep) {
    Numbers curves;
    for (const CubeFile::Triple& point : file.curves.points)
        curves.insert(curves.end(), point.begin(), point.end());
    FilterSetup::Values values{{"curves", std::move(curves)}};
    describe_grid("curves", file.curves, values);
    describe_grid("cube", file.cube, values);
    pack_cube(file.cube, deep, values);
    return values;
}

/// Each segment, file of a batch, preview and change of a value makes a new plan, and parsing a cube of 65
/// points a side takes 35 ms. So the latest tables are kept, by the hash of their text.
FilterSetup::Values recent_tables(const std::string& text, const std::string& name, bool deep) {
    constexpr std::size_t most_kept = 4;
    constexpr std::size_t longest_kept_text = 100 << 20;
    if (text.size() > longest_kept_text)
        return tables_of(CubeFile::parse(text, name), deep);

    using Key = std::pair<std::size_t, bool>;
    static std::mutex mutex;
    static std::list<std::pair<Key, FilterSetup::Values>> recent;
    const Key key(std::hash<std::string>()(text), deep);
    const std::scoped_lock lock(mutex);
    if (const auto kept = std::ranges::find(recent, key, &decltype(recent)::value_type::first);
        kept != recent.end())
        recent.splice(recent.begin(), recent, kept);
    else
        recent.emplace_front(key, tables_of(CubeFile::parse(text, name), deep));
    if (recent.size() > most_kept)
        recent.pop_back();
    return recent.front().second;
}

} // namespace

void host::lut(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const auto path = filter.path("file");
    setup.values.merge(
        recent_tables(read_text_file(path, CubeFile::max_bytes), path, context.input.pixels.depth > 8));
}

} // namespace pixelmill
