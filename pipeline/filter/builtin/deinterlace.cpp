#include "filter/builtin/preparation.hpp"

namespace pixelmill {

void host::deinterlace(const Filter& filter, const Setting& setting, Preparation& preparation) {
    const std::array orders{setting.input.field_order, FieldOrder::top_first, FieldOrder::bottom_first};
    const FieldOrder order = orders.at(whole(filter, "order"));
    preparation.result.field_order = FieldOrder::progressive;
    if (order == FieldOrder::progressive)
        return preparation.passes.clear();

    preparation.set("kept_parity", order == FieldOrder::bottom_first);
    preparation.values["no_history"] = [](const FrameProperties& properties) {
        return numbers_of(properties.index == 0 || properties.after_break);
    };
}

} // namespace pixelmill
