#include "filter/chain_results.hpp"

#include "core/error.hpp"
#include "filter/builtin/filter_setup.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

ResultInfo describe_result(const Filter& filter, const NamedBuffer& buffer) try {
    constexpr Size largest{max_frame_side, max_frame_side};
    const double numbers = array_length(filter, {largest, largest}, buffer) * buffer.element.length;
    return {.name = buffer.name,
            .kind = buffer.holds_boxes   ? ResultInfo::Kind::boxes
                    : buffer.is_scalar() ? ResultInfo::Kind::scalar
                                         : ResultInfo::Kind::list,
            .type = buffer.type,
            .count = static_cast<std::size_t>(std::min<double>(numbers, buffer.most_numbers()))};
} catch (const UsageError& error) {
    throw UsageError("{}: {}", filter.name(), error.what());
}

} // namespace

std::vector<ResultInfo> results_of(const Chain& chain) {
    std::vector<ResultInfo> results;
    for (const Filter& filter : chain) {
        for (const NamedBuffer& buffer : filter.file().buffers) {
            if (buffer.kind != NamedBuffer::Kind::result || filter.file().changes_timing)
                continue;
            ResultInfo result = describe_result(filter, buffer);
            for (int number = 2; std::ranges::count(results, result.name, &ResultInfo::name) > 0; ++number)
                result.name = fmt::format("{}_{}", buffer.name, number);
            results.push_back(std::move(result));
        }
    }
    return results;
}

bool changes_pixels(const Filter& filter) try {
    if (filter.file().buffers.empty())
        return !(filter.file().built_in && filter.name() == "copy");
    const VideoFormat any = VideoFormat{.size = {640, 360}}.stored_as(pixels::yuv420);
    return !set_up_filter(filter, {.input = any}).only_measures();
} catch (const Error&) { // Its values do not suit that picture.
    return true;
}

bool changes_pixels(const Chain& chain) {
    return std::ranges::any_of(chain, [](const Filter& filter) { return changes_pixels(filter); });
}

} // namespace pixelmill
