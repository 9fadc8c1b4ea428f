#include "filter/builtin/fields.hpp"

namespace pixelmill {
namespace {

enum class FieldMethod { by_weaving, by_rows, by_motion }; // As in kernels/filters/fields.h.

void set_up_fields(const FilterContext& context, FilterSetup& setup) {
    setup.result.field_order = FieldOrder::progressive;
    // The two rows that shared a chroma sample are two apart.
    setup.result.colour_spread.height += 2 * context.input.pixels.chroma_shift_y;
    // Following edges would carry a hidden colour sideways, out of its mask.
    setup.set("follows_edges", !context.before_mask);
    setup.suits_wide_lanes = true;
}

std::vector<RetimedFrame> both_fields(const FieldPictures& pictures, const FrameWindow& window) {
    const FrameProperties& own = window[0].properties;
    const Time gap = window.has(1) ? window[1].properties.time - own.time : own.duration;
    std::vector frames{pictures.interpolated(window, false), pictures.interpolated(window, true)};
    frames[0].time = own.time;
    frames[1].time = own.time + std::min(gap, own.duration) / 2;
    frames[0].duration = frames[1].duration = own.duration / 2;
    return frames;
}

} // namespace

RetimedFrame FieldPictures::woven(int offset) const {
    return {.pictures = {0, offset, 0, 0, 0}, .decision = numbers_of(first_parity_, FieldMethod::by_weaving)};
}

RetimedFrame FieldPictures::interpolated(const FrameWindow& window, bool second) const {
    // At an end of the video, the frame on the other side shows what moves.
    const int earlier = window.has(-1) ? -1 : window.has(1) ? 1 : 0;
    const int later = window.has(1) ? 1 : earlier;
    const bool between_fields = window.has(second ? 1 : -1);
    return {.pictures = {0, second ? 0 : earlier, second ? later : 0, earlier, later},
            .decision = numbers_of(second ? 1 - first_parity_ : first_parity_,
                                   between_fields ? FieldMethod::by_motion : FieldMethod::by_rows)};
}

void add_field_pass(const FilterContext& context, Retiming retiming, FilterSetup& setup) {
    set_up_fields(context, setup);
    setup.passes.push_back({"whole_field", context.input.size});
    setup.values["kept_parity"] = decided(0);
    setup.values["method"] = decided(1);
    retiming.pictures = {"before", "after", "earlier", "later"};
    setup.retiming = std::move(retiming);
}

bool joins_fields(const Filter& filter) {
    return filter.file().built_in && filter.file().changes_timing && filter.file().expects_fields;
}

FieldOrder assumed_field_order(const Filter& filter) {
    if (!joins_fields(filter) || filter.span() != Span())
        return FieldOrder::progressive;
    return chosen_field_order(filter,
                              filter.name() == "ivtc" ? FieldOrder::top_first : FieldOrder::progressive);
}

FieldOrder chosen_field_order(const Filter& filter, FieldOrder automatic) {
    const std::array orders{automatic, FieldOrder::top_first, FieldOrder::bottom_first};
    return orders.at(int_value(filter, "order"));
}

void host::deinterlace(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const FieldOrder order = chosen_field_order(filter, context.input.field_order);
    setup.passes.clear();
    if (order == FieldOrder::progressive)
        return;

    const FieldPictures pictures(order);
    if (filter.value("rate") == "field")
        return add_field_pass(context,
                              {.rate = {2, 1},
                               .earlier_frames = 1,
                               .later_frames = 1,
                               .decide = std::bind_front(both_fields, pictures)},
                              setup);

    // This needs no retiming, so the planner can insert it for one output alone.
    set_up_fields(context, setup);
    setup.passes = {{"first_field", context.input.size}};
    setup.set("kept_parity", pictures.first_parity());
    setup.values["method"] = [](const FrameProperties& frame) {
        return numbers_of(frame.index == 0 || frame.after_break ? FieldMethod::by_rows
                                                                : FieldMethod::by_motion);
    };
}

} // namespace pixelmill
