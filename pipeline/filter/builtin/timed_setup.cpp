#include "core/error.hpp"
#include "filter/builtin/filter_setup.hpp"

namespace pixelmill {

FilterSetup set_up_for_all_times(const Filter& filter, const FilterContext& context) {
    FilterSetup setup = set_up_filter(filter.acting_at({}), context);
    if (setup.retiming && setup.retiming->rate != Rational{1, 1})
        throw UsageError("it changes the frame rate, so it cannot have from=, to= or keyframes");
    if (setup.retiming && filter.has_keyframes())
        throw UsageError("it works on many frames at once, so it cannot have keyframes");
    const Size size = setup.result.size;
    for (const Time time : filter.sample_times()) {
        FilterSetup other = set_up_filter(filter.acting_at(time), context);
        if (other.result.size != size)
            throw UsageError("these keyframes would change the picture's size, which must stay the same");
        const bool both_suit_planes = setup.suits_planes && other.suits_planes;
        if (setup.passes.empty())
            setup = std::move(other);
        setup.suits_planes = both_suit_planes;
    }
    if (filter.span() == Span())
        return setup;

    const VideoFormat& input = context.input;
    if (size != input.size)
        throw SizeError(
            size.width != input.size.width ? SizeError::Side::width : SizeError::Side::height,
            fmt::format("from= and to= are for filters that keep the picture's size, and this one "
                        "makes {}x{} of {}x{}",
                        size.width, size.height, input.size.width, input.size.height));
    if (setup.result.colour.hdr() != input.colour.hdr())
        throw UsageError("it cannot have from= or to=, since a video is either HDR or SDR throughout");
    return setup;
}

} // namespace pixelmill
