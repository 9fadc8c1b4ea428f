// The host's side of kernels/filters/fields.h, which makes a whole frame of one field.
#pragma once

#include "filter/builtin/filter_setup.hpp"

namespace pixelmill {

/// Plans the frames that the pass `whole_field` makes. Their times are left to the caller.
class FieldPictures {
public:
    explicit FieldPictures(FieldOrder order) : first_parity_(order == FieldOrder::bottom_first ? 1 : 0) {}

    /// 0 if the first field has the top row.
    [[nodiscard]] int first_parity() const { return first_parity_; }
    /// The window's own first field, with the second field of the frame at `offset`.
    [[nodiscard]] RetimedFrame woven(int offset) const;
    /// One field of the window's own frame, with the other rows interpolated.
    [[nodiscard]] RetimedFrame interpolated(const FrameWindow& window, bool second) const;

private:
    int first_parity_;
};

/// Adds the pass `whole_field`, for the frames that `retiming` decides on.
void add_field_pass(const FilterContext& context, Retiming retiming, FilterSetup& setup);

/// Whether the filter makes whole frames of fields.
bool joins_fields(const Filter& filter);

/// The field order that the filter takes a video to have which is not marked as interlaced. It is progressive
/// if the filter leaves such a video, or some of its frames, alone.
FieldOrder assumed_field_order(const Filter& filter);

/// The filter's `order`, or `automatic` if that is `auto`.
FieldOrder chosen_field_order(const Filter& filter, FieldOrder automatic);

} // namespace pixelmill
