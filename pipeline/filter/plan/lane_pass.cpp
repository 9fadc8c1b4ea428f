#include "filter/plan/lane_pass.hpp"

#include "filter/chroma_grid.hpp"
#include "filter/plan/colour_matrix.hpp"
#include "filter/plan/compiler.hpp"
#include "filter/plan/vectorised_call.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace pixelmill {
namespace {

/// Ends a conversion to RGB. A conversion straight back may drop it.
constexpr std::string_view loose_clamp = "p = clamped(p); /* loose */ ";

} // namespace

LanePass::LanePass(Size size, ChromaResampling chroma) : FusedPass(size), size_(size), chroma_(chroma) {}

void LanePass::include_unused(const Filter& filter) {
    include(filter);
    needs_one_lane_ |= filter.file().scalar_style();
}

std::string LanePass::add_image(const PictureRef& picture, bool written) {
    uses_images_ = true;
    return value(written ? "__write_only image2d_t" : "__read_only image2d_t", picture);
}

std::string LanePass::picture(const PictureRef& picture, const SurfaceSpec& spec) {
    return spec.storage == Storage::image ? add_image(picture, false) : add_buffer(picture, spec);
}

std::string LanePass::luma(const PictureRef& picture, const SurfaceSpec& spec) {
    const std::string name = fmt::format("pm_luma{}_", lumas_++);
    add_frame(name, picture, spec.planes.value(), samples_to_ycbcr(*spec.planes));
    declare(frame_setup(name, *spec.planes, false) +
            fmt::format("const Luma {0}picture = {{&{0}, &{0}_layout}};", name));
    return name + "picture";
}

void LanePass::read_frame(const PictureRef& picture, const VideoFormat& format) {
    add_frame("pm_in", picture, format, samples_to_rgba(format));
    input_ = format;
    shade("p = pm_read_frame(&pm_in, &pm_in_layout, at.x, at.y);");
    clamp_unless_written();
    label("to RGBA");
}

void LanePass::load(const PictureRef& picture, const SurfaceSpec& spec) {
    if (spec.planes)
        return read_frame(picture, *spec.planes);
    shade(spec.storage == Storage::image
              ? fmt::format("p = pm_image_load({}, at.x, at.y);", this->picture(picture, spec))
          : is_for_buffers_only(spec.texel)
              ? fmt::format("p = pm_levels_load({}, at.x, at.y);", this->picture(picture, spec))
              : fmt::format("pm_prefetch({0}, at.x, at.y); p = pm_buffer_load({0}, at.x, at.y);",
                            this->picture(picture, spec)));
}

void LanePass::shade(const std::string& statement) {
    steps_ += statement + ' ';
}

void LanePass::load_samples(const VideoFormat& input) {
    add_frame("pm_in", PictureRef{input_frame}, input, samples_to_rgba(input));
    input_ = input;
    shade(fmt::format("p = rgba({0}, 0, {1}, {0}, 1, {1}, {0}, 2, {1}, 1.0f);",
                      "pm_read_samples(&pm_in, &pm_in_layout", "at.x, at.y, 0, false) * pm_in.matrix.sc"));
}

void LanePass::transform(const Numbers& rows) {
    Numbers matrix = rows;
    matrix.resize(16);
    shade(fmt::format("p = rgba(pm_row({0}.s0123, p), pm_row({0}.s4567, p), pm_row({0}.s89ab, p), p.a);",
                      value("float16", NumberType::named("float16")->encode(matrix))));
}

void LanePass::clamp_unless_written() {
    steps_ += loose_clamp;
}

void LanePass::to_ycbcr() {
    drop_clamp();
    shade("p = clamped(pm_to_ycbcr(p));");
}

void LanePass::from_ycbcr() {
    shade("p = pm_from_ycbcr(p);");
    clamp_unless_written();
}

void LanePass::drop_clamp() {
    if (steps_.ends_with(loose_clamp))
        steps_.resize(steps_.size() - loose_clamp.size());
}

void LanePass::call(const Filter& filter, const std::string& function,
                    const std::vector<std::string>& arguments, const std::optional<LaneFunction>& on_lanes) {
    const std::string name = add_function(filter, function);
    needs_one_lane_ |= filter.file().scalar_style() && !on_lanes;
    if (on_lanes) {
        tiled_ |= on_lanes->reads_across_rows;
        lane_functions_.insert(on_lanes->code);
        shade(fmt::format("p = pm_either({0}({2}), {1}(at, {2}));", name, on_lanes->name,
                          fmt::join(arguments, ", ")));
    } else {
        shade(fmt::format("p = {}({});", name, fmt::join(arguments, ", ")));
    }
}

void LanePass::call_measuring(const Filter& filter, const std::string& function,
                              const std::vector<std::string>& arguments) {
    needs_one_lane_ |= filter.file().scalar_style();
    shade(fmt::format("{}({});", add_function(filter, function), fmt::join(arguments, ", ")));
}

void LanePass::call_kernel(const std::string& name, const std::string& code, const std::string& statement) {
    kernels_.insert(code);
    shade(statement);
    label(name);
}

void LanePass::store(const PictureRef& picture, const SurfaceSpec& spec) {
    const std::string target =
        spec.storage == Storage::image ? add_image(picture, true) : add_buffer(picture, spec);
    stores_ = true;
    shade(spec.storage == Storage::image
              ? fmt::format("pm_image_store({}, {}, at.x, at.y, p);", target, static_cast<int>(spec.texel))
              : fmt::format("pm_{}_store({}, at.x, at.y, p);",
                            is_for_buffers_only(spec.texel) ? "levels" : "buffer", target));
}

ChromaResampling LanePass::resampling_for(const VideoFormat& output) const {
    // A pass that leaves each chroma sample in its place has nothing to resample. A matte that is made from
    // colours would show the blocks, though, and so would a picture that is stored for other passes. A user's
    // kernel gets the same pixels whether it is fused or not.
    const bool makes_alpha =
        std::ranges::any_of(filters(), [](const Filter& filter) { return filter.makes_alpha(); });
    return input_ && ChromaGrid(*input_) == ChromaGrid(output) && !stores_ && !makes_alpha && kernels_.empty()
               ? ChromaResampling::in_blocks
               : chroma_;
}

bool LanePass::would_repeat_filters(const VideoFormat& output) const {
    return !(filters().empty() && kernels_.empty()) &&
           resampling_for(output) == ChromaResampling::interpolated && ChromaGrid(output).y.site != 0.5;
}

void LanePass::write_frame(std::size_t output, const VideoFormat& format) {
    drop_clamp();
    chroma_ = resampling_for(format);
    add_frame("pm_out", PlanesRef{output}, format, rgba_to_samples(format));
    output_ = format;
    label("to output");
}

Size LanePass::block(int lanes) const {
    if (!output_)
        return {1, 1};
    return {lanes == 1 ? 1 << output_->pixels.chroma_shift_x : 1, 1 << output_->pixels.chroma_shift_y};
}

Size LanePass::tile(int lanes) const {
    if (lanes == 1)
        return {block(lanes).width, gpu_group.height};
    return tiled_ ? Size{128, 64} : Size{max_frame_side, 8};
}

bool LanePass::reads_neighbours() const {
    return output_ && chroma_ == ChromaResampling::interpolated && ChromaGrid(*output_).x.site == 0;
}

std::string LanePass::block_macros(int lanes) const {
    const auto [columns, rows] = block(lanes);
    const double site = chroma_ == ChromaResampling::interpolated ? ChromaGrid(output_.value()).y.site : 0.5;
    // Chroma that is sited on a row is filtered from the two rows on either side of it.
    const int first_row = site == 0.5 ? 0 : static_cast<int>(site) - 2;
    const int last_row = site == 0.5 ? rows - 1 : first_row + 4;
    return fmt::format(
        "#define PM_BLOCK_COLUMNS {}\n#define PM_BLOCK_ROWS {}\n#define PM_FIRST_ROW ({})\n"
        "#define PM_LAST_ROW {}\n#define PM_READS_NEIGHBOURS {:d}\n#define PM_LARGEST_GROUP {}\n",
        columns, rows, first_row, last_row, reads_neighbours(), gpu_group.area());
}

std::string LanePass::source(int lanes, Storage storage) const {
    std::string text =
        fmt::format("#define LANES {}\n", lanes) +
        short_form_prelude(uses_images_ || storage == Storage::image, storage == Storage::image);
    text += filter_code(lanes);
    // These come after the filters, for which cpu_maths.cl must not replace any function.
    if (lanes > 1 && !(kernels_.empty() && lane_functions_.empty()))
        text += vectorised_prelude() + fmt::format("#line 1 \"vectorised code\"\n{}{}",
                                                   fmt::join(kernels_, ""), fmt::join(lane_functions_, ""));
    const bool interpolated = chroma_ == ChromaResampling::interpolated;
    text += work_item_code((input_ ? frame_setup("pm_in", *input_, interpolated) : "") +
                           (output_ ? frame_setup("pm_out", *output_, interpolated) : ""));
    text += fmt::format("#line 1 \"the planned pass\"\n#define PM_SHADE {}\n#define PM_STRETCH {}\n", steps_,
                        tile(lanes).width);
    if (output_)
        text += block_macros(lanes);
    return text + (kernel_.empty() ? prelude_file("pass.cl") : kernel_);
}

std::shared_ptr<const Program> LanePass::program(Device& device, int lanes, Storage storage) const try {
    if (lanes == 1 && !kernels_.empty())
        throw BuildError("it would share a pass with real images, or with a filter that is not vectorised");
    return compile(device, source(lanes, storage));
} catch (const BuildError& error) {
    if (kernels_.empty() && (lanes == 1 || lane_functions_.empty()))
        throw;
    throw LaneBuildError("{}", error.what());
}

int LanePass::lanes_on(const Device& device) const {
    return device.works_in_host_memory() && !uses_images_ && !needs_one_lane_ ? 16 : 1;
}

Pass LanePass::build(Device& device, Storage storage) const {
    const int lanes = lanes_on(device);
    const Size size = output_ ? output_->size : size_;
    // On a GPU the first and last work item of a group's row may write nothing; see pass.cl.
    return launch(program(device, lanes, storage),
                  {divide_up(size.width, tile(lanes).width), divide_up(size.height, block(lanes).height)},
                  {lanes > 1 ? 1 : gpu_group.width, tile(lanes).height},
                  lanes == 1 && reads_neighbours() ? 2 : 0);
}

} // namespace pixelmill
