#include "filter/plan/plane_transposition.hpp"

#include "filter/plan/compiler.hpp"

#include <fmt/format.h>

namespace pixelmill {
namespace {

/// Built around kernels/prelude/plane_transposition.cl.
class TranspositionPass final : public FusedPass {
public:
    TranspositionPass(int source, const VideoFormat& from, int target, const VideoFormat& to)
        : FusedPass(to.size), to_(to) {
        const Numbers no_matrix(16);
        add_frame("pm_in", PictureRef{source}, from, no_matrix);
        add_frame("pm_out", PictureRef{target}, to, no_matrix);
        declare(frame_setup("pm_in", from, false) + frame_setup("pm_out", to, false));
        label("transpose");
    }

    [[nodiscard]] Pass build(Device& device) const {
        const int lanes = device.works_in_host_memory() ? 16 : 1;
        // On a CPU a band is as high as a cache line of the source is wide.
        const Size tile = lanes > 1 ? Size{max_frame_side, 64} : Size{1, 1};
        const std::string source =
            fmt::format(
                "#define LANES {}\n#define PM_STRETCH {}\n#define PM_BAND {}\n#define PM_HAS_ALPHA {:d}\n",
                lanes, tile.width, tile.height, to_.pixels.has_alpha()) +
            prelude_file("lanes.cl") + prelude_file("frames.cl") + prelude_file("plane_samples.cl") +
            work_item_code() + prelude_file("plane_transposition.cl");
        return launch(compile(device, source),
                      {divide_up(to_.size.width, tile.width), divide_up(to_.size.height, tile.height)},
                      lanes > 1 ? Size{1, 1} : Size{16, 16});
    }

private:
    VideoFormat to_;
};

} // namespace

int add_transposition(PlanBuilder& builder, int source) {
    const VideoFormat from = builder.spec(source).planes.value();
    VideoFormat to = intermediate_planes(from);
    to.size = {from.size.height, from.size.width};
    to.pixels.depth = from.pixels.depth; // The samples are moved as they are.
    const int target = builder.add_intermediate(to.size, Layout::of_planes(to));
    builder.emit(TranspositionPass(source, from, target, to).build(builder.engine().device()));
    return target;
}

} // namespace pixelmill
