#include "filter/plan/plane_pass.hpp"

#include "filter/chroma_grid.hpp"
#include "filter/plan/colour_matrix.hpp"
#include "filter/plan/compiler.hpp"

#include <fmt/ranges.h>

#include <cmath>

namespace pixelmill {
namespace {

/// Luma has a plane of its own. Cb and Cr have one each, or one between them.
bool is_planar_yuv(const PixelFormat& pixels) {
    const auto& [luma, blue, red, alpha] = pixels.channels;
    return pixels.model == PixelFormat::Model::yuv && luma.step == 1 && alpha.step <= 1 &&
           blue.step == (blue.plane == red.plane ? 2 : 1);
}

/// Numbers that are 0 but for rounding become 0, so that the compiler can leave out their products.
std::string float_literal(const Numbers& numbers) {
    std::vector<std::string> parts;
    for (const double number : numbers)
        parts.push_back(fmt::format("{:.9f}f", std::abs(number) < 1e-9 ? 0.0 : number));
    return fmt::format("((float{})({}))", numbers.size(), fmt::join(parts, ", "));
}

} // namespace

bool has_workable_planes(const VideoFormat& format) {
    constexpr int shortest_row = 16; // See kernels/prelude/plane_samples.cl.
    return is_planar_yuv(format.pixels) &&
           ChromaGrid(format).x.samples_for(format.size.width) >= shortest_row;
}

bool planes_suit(const VideoFormat& picture, const VideoFormat& output) {
    const auto grid_of = [](VideoFormat format) {
        format.field_order = FieldOrder::progressive;
        return ChromaGrid(format);
    };
    return is_planar_yuv(output.pixels) && picture.colour.matrix == output.colour.matrix &&
           grid_of(picture) == grid_of(output);
}

VideoFormat intermediate_planes(const VideoFormat& picture) {
    const PixelFormat& pixels = picture.pixels;
    const PixelFormat planar =
        pixels::planar_yuv(8 * pixels.sample_bytes(), pixels.chroma_shift_x, pixels.chroma_shift_y);
    return {.size = picture.size,
            .pixels = pixels.has_alpha() ? planar.with_alpha() : planar,
            .colour = {.matrix = picture.colour.matrix, .full_range = picture.colour.full_range},
            .field_order = picture.field_order,
            .chroma_siting = picture.chroma_siting};
}

PlanePass::PlanePass(const VideoFormat& format) : FusedPass(format.size), format_(format) {}

std::string PlanePass::add_planes(std::variant<PictureRef, PlanesRef> frame, const VideoFormat& format,
                                  const Numbers& matrix) {
    std::string name = fmt::format("pm_frame{}_", frames_++);
    add_frame(name, frame, format, matrix);
    declare(frame_setup(name, format, false));
    return name;
}

std::string PlanePass::picture_of_planes(const PictureRef& picture, const SurfaceSpec& spec, bool moved) {
    const VideoFormat& format = spec.planes.value();
    return fmt::format("pm_picture_of_planes(pm_view, {1:d}, &{0}, &{0}_layout)",
                       add_planes(picture, format, samples_to_ycbcr(format)), moved);
}

std::string PlanePass::picture(const PictureRef& picture, const SurfaceSpec& spec) {
    if (spec.planes)
        return picture_of_planes(picture, spec, false);
    reads_rgba_ = true;
    return fmt::format("pm_picture_of_file({})", add_buffer(picture, spec));
}

std::string PlanePass::moved_picture(const PictureRef& picture, const SurfaceSpec& spec,
                                     std::array<double, 2> offset) {
    chroma_offset_ = offset;
    return picture_of_planes(picture, spec, true);
}

void PlanePass::shade(const std::string& macro, const std::string& statement) {
    if (steps_.empty() || steps_.back().macro != macro)
        steps_.push_back({macro});
    steps_.back().text += statement + ' ';
}

void PlanePass::load(const PictureRef& picture, const SurfaceSpec& spec) {
    shade("PM_EACH_PLANE", fmt::format("p = load({}, at.x, at.y);", this->picture(picture, spec)));
}

void PlanePass::call(const Filter& filter, const std::string& function,
                     const std::vector<std::string>& arguments, bool suits_wide_lanes) {
    wide_ = wide_.value_or(true) && suits_wide_lanes;
    in_blocks_ |= filter.file().planes_together;
    shade(filter.file().planes_together ? "PM_EACH_PIXEL" : "PM_EACH_PLANE",
          fmt::format("p = {}({});", add_function(filter, function), fmt::join(arguments, ", ")));
}

void PlanePass::store(const PictureRef& picture, const SurfaceSpec& spec) {
    const VideoFormat& format = spec.planes.value();
    steps_.push_back({"PM_STORE", add_planes(picture, format, ycbcr_to_samples(format))});
}

void PlanePass::write_frame(std::size_t output, const VideoFormat& format) {
    steps_.push_back({"PM_STORE", add_planes(PlanesRef{output}, format, ycbcr_to_samples(format))});
    label("to output");
}

std::string PlanePass::source(int lanes, int stretch) const {
    const Matrix matrix = format_.colour.matrix;
    // Wide lanes need AVX-512's registers.
    std::string text = lanes > 1 && wide_.value_or(false) && !in_blocks_ && !reads_rgba_
                           ? "#ifdef __AVX512F__\n#define LANES 64\n#else\n#define LANES 16\n#endif\n"
                           : fmt::format("#define LANES {}\n", lanes);
    text += reads_rgba_
                ? short_form_prelude(false, false)
                : prelude_file("lanes.cl") + prelude_file("frames.cl") + prelude_file("plane_samples.cl");
    text += fmt::format("#define PM_TO_RGB {}\n#define PM_FROM_RGB {}\n#define PM_LUMA {}\n",
                        float_literal(ycbcr_to_rgb(matrix)), float_literal(rgb_to_ycbcr(matrix)),
                        float_literal(ycbcr_to_bt709_luma(matrix)));
    text += fmt::format("#define PM_HAS_ALPHA {:d}\n#define PM_READS_RGBA {:d}\n"
                        "#define PM_CHROMA_OFFSET_X ({:.3f}f)\n#define PM_CHROMA_OFFSET_Y ({:.3f}f)\n",
                        format_.pixels.has_alpha(), reads_rgba_, chroma_offset_[0], chroma_offset_[1]);
    text += prelude_file("plane_pictures.cl") + filter_code(lanes);

    std::string steps;
    for (const Step& step : steps_)
        steps += fmt::format("{}({}) ", step.macro, step.text);
    const ChromaGrid grid(format_);
    text += fmt::format("#line 1 \"the planned pass\"\n#define PM_SHADE {}\n#define PM_STRETCH {}\n"
                        "#define PM_BLOCK_COLUMNS {}\n#define PM_BLOCK_ROWS {}\n#define PM_BY_FIELD {:d}\n",
                        steps, stretch, 1 << grid.x.shift, 1 << grid.y.shift, grid.by_field);
    return text + work_item_code() + prelude_file(in_blocks_ ? "plane_block_pass.cl" : "plane_pass.cl");
}

Pass PlanePass::build(Device& device) const {
    const int lanes = device.works_in_host_memory() ? 16 : 1;
    const ChromaGrid grid(format_);
    const int stretch = lanes > 1 ? max_frame_side : 1 << grid.x.shift;
    return launch(compile(device, source(lanes, stretch)),
                  {divide_up(format_.size.width, stretch), grid.y.samples_for(format_.size.height)},
                  {lanes > 1 ? 1 : gpu_group.width, gpu_group.height});
}

} // namespace pixelmill
