#include "filter/plan/side_by_side.hpp"

#include "filter/builtin/filter_setup.hpp"
#include "filter/side_conversion.hpp"

namespace pixelmill {

Chain conversion_to_stand_beside(const VideoFormat& picture, const VideoFormat& other) {
    const int height = other.size.height;
    Chain sizing;
    if (picture.size.height != height || picture.sample_aspect != other.sample_aspect)
        sizing.push_back(
            scale_filter({even_side(height * picture.shape() / other.sample_aspect.value()), height}));
    // Its fields stay woven, to be compared with a deinterlaced result. `scale` deinterlaces by itself.
    VideoFormat woven = picture;
    woven.field_order = FieldOrder::progressive;
    return side_conversion(woven, sizing, other.colour);
}

Size add_side_by_side(PlanBuilder& builder, const Filter& comparison, int left, int right) {
    const Size size{builder.spec(left).size.width + builder.spec(right).size.width,
                    builder.spec(right).size.height};
    if (size.width > max_frame_side)
        throw UsageError("side by side, the two pictures would be {} pixels wide, and the limit is {}",
                         size.width, max_frame_side);
    LanePass& code = builder.begin_pass(size);
    code.call(comparison, "compare",
              {code.picture({left}, builder.spec(left)), code.picture({right}, builder.spec(right)), "at"});
    return size;
}

} // namespace pixelmill
