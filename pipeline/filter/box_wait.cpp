#include "filter/box_wait.hpp"

#include "filter/parse/filter_file.hpp"

#include <algorithm>

namespace pixelmill {

std::optional<BoxWait> box_wait_of(const Chain& chain) {
    std::optional<BoxWait> longest;
    for (const Filter& filter : chain) {
        if (filter.file().host != "mask" || filter.value("boxes") != "posted")
            continue;
        const BoxWait others = longest.value_or(BoxWait{});
        longest = {std::max(others.wait, from_seconds(filter.number("wait"))),
                   std::max(others.hold, from_seconds(filter.number("hold")))};
    }
    return longest;
}

} // namespace pixelmill
