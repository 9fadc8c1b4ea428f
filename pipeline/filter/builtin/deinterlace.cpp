#include "filter/builtin/filter_setup.hpp"

namespace pixelmill {

void host::deinterlace(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const std::array orders{context.input.field_order, FieldOrder::top_first, FieldOrder::bottom_first};
    const FieldOrder order = orders.at(int_value(filter, "order"));
    setup.result.field_order = FieldOrder::progressive;
    if (order == FieldOrder::progressive)
        return setup.passes.clear();

    setup.set("kept_parity", order == FieldOrder::bottom_first);
    setup.values["no_history"] = [](const FrameProperties& properties) {
        return numbers_of(properties.index == 0 || properties.after_break);
    };
}

} // namespace pixelmill
