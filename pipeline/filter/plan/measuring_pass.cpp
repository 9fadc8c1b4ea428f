#include "filter/plan/measuring_pass.hpp"

#include "filter/plan/named_buffers.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

constexpr std::size_t few_numbers = 8; ///< PM_FEW in kernels/prelude/measuring.cl.
constexpr Size most_gpu_groups{16, 16};

/// Whether `pm_load_samples` can read the luma where it lies.
bool has_luma_plane(const VideoFormat& format) {
    constexpr int shortest_row = 16;
    return format.pixels.model != PixelFormat::Model::rgb && format.pixels.channels[0].step == 1 &&
           format.pixels.depth <= 16 && format.size.width >= shortest_row;
}

Layout luma_layout(Size size, int depth, bool full_range) {
    VideoFormat format{.size = size, .pixels = pixels::grey8, .colour = {.full_range = full_range}};
    format.pixels.depth = depth;
    return Layout::of_planes(format);
}

/// How many work-groups there are across and down. It depends only on the size, so that floats are added in
/// the same order on any number of cores.
Size groups_for(Size size, int lanes) {
    if (lanes == 1)
        return {std::min(divide_up(size.width, FusedPass::gpu_group.width), most_gpu_groups.width),
                std::min(divide_up(size.height, FusedPass::gpu_group.height), most_gpu_groups.height)};
    // Waking another thread takes longer than a small band.
    constexpr std::size_t least_pixels = 1 << 16;
    constexpr std::size_t most_bands = 32;
    return {1, static_cast<int>(std::clamp<std::size_t>(size.area() / least_pixels, 1, most_bands))};
}

} // namespace

std::string MeasuringPass::sum(const std::string& name) {
    Plan& plan = builder_.plan();
    const PlannedBuffer buffer = named_buffer(plan, name);
    const NamedBuffer& declared = buffer.declared;
    const BufferRef whole{buffer.memory.position, true, buffer.memory.start};
    const std::size_t length = buffer.bytes() / sizeof(cl_int);
    const bool floats = declared.element.kind == NumberType::Kind::floating;
    if (declared.element.scalar_bytes != sizeof(cl_int) || (floats && length > few_numbers))
        throw UsageError("'{}' is a Sum, so it must hold ints or uints, or at most {} floats. Multiply "
                         "fractions by a constant to add them as integers",
                         name, few_numbers);

    std::string variable = "pm_sum_" + name;
    const std::string whole_name = code_.value("__global int *", whole);
    const std::string parts_name =
        floats ? code_.value("__global int *", add_scratch_buffer(plan, most_gpu_groups.area() * length))
               : whole_name;
    sums_ += fmt::format("X({}, {}, {:d}, {}, {}) ", variable, length, floats, whole_name, parts_name);
    sums_floats_ |= floats;
    return variable;
}

int MeasuringPass::luma_plane() {
    if (luma_plane_)
        return *luma_plane_;
    const PlanBuilder::Bookmark picture = builder_.bookmark();
    if (picture.stored && builder_.spec(*picture.stored).planes &&
        has_luma_plane(*builder_.spec(*picture.stored).planes))
        return luma_plane_.emplace(*picture.stored);

    const int plane = builder_.add_intermediate(picture.size, luma_layout(picture.size, 16, true));
    LanePass conversion = builder_.fork();
    conversion.shade(
        fmt::format("pm_store_luma(p, {}, at);", conversion.luma({plane}, builder_.spec(plane))));
    builder_.emit(conversion);
    return luma_plane_.emplace(plane);
}

std::string MeasuringPass::luma() {
    const int plane = luma_plane();
    return code_.luma({plane}, builder_.spec(plane));
}

std::string MeasuringPass::previous_luma() {
    const int plane = luma_plane();
    const VideoFormat format = builder_.spec(plane).planes.value();
    const int kept = builder_.add_intermediate(
        format.size, luma_layout(format.size, format.pixels.depth, format.colour.full_range));
    const auto copy_in = [&](LanePass& pass, int frame) -> LanePass& {
        const std::string from = pass.luma({plane}, builder_.spec(plane));
        pass.shade(
            fmt::format("pm_copy_luma({}, {}, at);", from, pass.luma({kept, frame}, builder_.spec(kept))));
        return pass;
    };
    LanePass first(format.size, ChromaResampling::interpolated);
    LanePass each = first;
    builder_.emit(copy_in(first, -1)).first_frame_only = true;
    if (size_ == format.size)
        copy_in(code_, 0);
    else
        builder_.emit(copy_in(each, 0));
    ++builder_.plan().facts.earlier_frames;
    return code_.luma({kept, -1}, builder_.spec(kept));
}

void MeasuringPass::emit() && {
    Device& device = builder_.engine().device();
    const int lanes = code_.lanes_on(device);
    const Size groups = groups_for(size_, lanes);
    const std::string count =
        code_.value("int", NumberType::named("int")->encode(Numbers{1.0 * groups.area()}));
    code_.replace_kernel(
        fmt::format("#define PM_GROUPS {}\n#define PM_LARGEST_GROUP {}\n#define PM_SUMS(X) {}\n{}", count,
                    FusedPass::gpu_group.area(), sums_, prelude_file("measuring_pass.cl")));

    Pass pass = code_.build(device, builder_.working_layout().storage);
    if (lanes > 1)
        pass.local = {1, 1};
    pass.global = {groups.width * pass.local.get()[0], groups.height * pass.local.get()[1]};
    builder_.emit(pass);
    if (!sums_floats_)
        return;
    pass.name += " total";
    pass.kernel = "pm_total";
    pass.global = pass.local = {1, 1};
    builder_.emit(std::move(pass));
}

} // namespace pixelmill
