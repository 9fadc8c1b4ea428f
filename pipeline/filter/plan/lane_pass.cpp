#include "filter/plan/lane_pass.hpp"

#include "filter/plan/colour_matrix.hpp"
#include "filter/plan/compiler.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace pixelmill {
namespace {

/// Ends a conversion to RGB. A conversion straight back may drop it.
constexpr std::string_view loose_clamp = "p = clamped(p); /* loose */ ";
/// How many work items a group has across and down, on a GPU.
constexpr Size gpu_group{32, 8};

Bytes size_bytes(Size size) {
    return NumberType::named("int2")->encode(Numbers{1.0 * size.width, 1.0 * size.height});
}

/// Whether each chroma row belongs to two rows of one field.
bool by_field(const VideoFormat& format) {
    return format.field_order != FieldOrder::progressive && format.pixels.chroma_shift_y &&
           format.size.height % 4 == 0;
}

/// A chroma sample's place in its block: 0 is on the first column or row, and 1 on the second.
struct ChromaSite {
    double x = 0.5;
    double y = 0.5;
    bool operator==(const ChromaSite&) const = default;
};

ChromaSite chroma_site(const VideoFormat& format) {
    // In the order of ChromaSiting.
    constexpr std::array<ChromaSite, 6> sites{{{0, 0.5}, {0.5, 0.5}, {0, 0}, {0.5, 0}, {0, 1}, {0.5, 1}}};
    const ChromaSite site = sites.at(static_cast<int>(format.chroma_siting));
    return {format.pixels.chroma_shift_x ? site.x : 0.5,
            format.pixels.chroma_shift_y && !by_field(format) ? site.y : 0.5};
}

bool same_chroma_grid(const VideoFormat& one, const VideoFormat& other) {
    const auto grid = [](const VideoFormat& format) {
        return std::tuple(format.pixels.chroma_shift_x, format.pixels.chroma_shift_y, by_field(format),
                          chroma_site(format));
    };
    return grid(one) == grid(other);
}

/// Declares `name` as the planes of a frame, and `name_layout`.
std::string planes_setup(std::string_view name, const VideoFormat& format, ChromaResampling resampling) {
    const PixelFormat& pixels = format.pixels;
    std::string channels;
    for (const PixelFormat::Channel& channel : pixels.channels)
        channels += fmt::format("{{{}, {}, {}}},", channel.plane, channel.step, channel.offset);
    const bool interpolated = resampling == ChromaResampling::interpolated && pixels.subsampled();
    const ChromaSite site = interpolated ? chroma_site(format) : ChromaSite{};
    return fmt::format(
        "const pm_Planes {0} = PM_PLANES({0}); "
        "const pm_Layout {0}_layout = {{{1}, {2}, {3}, {4}, {5:d}, {6:d}, {7:.1f}f, {8:.1f}f, {{{9}}}}}; ",
        name, pixels.depth, pixels.shift, pixels.chroma_shift_x, pixels.chroma_shift_y, by_field(format),
        interpolated, site.x, site.y, channels);
}

std::size_t divide_up(std::size_t count, std::size_t divisor) {
    return (count + divisor - 1) / divisor;
}

} // namespace

LanePass::LanePass(Size size, ChromaResampling chroma)
    : size_(size), chroma_(chroma), arguments_("int2 pm_size"), bindings_{size_bytes(size)} {}

std::string LanePass::value(const std::string& type, Binding binding) {
    std::string name = fmt::format("pm_argument{}", bindings_.size());
    arguments_ += fmt::format(", {} {}", type, name);
    argument_names_ += ", " + name;
    bindings_.push_back(std::move(binding));
    return name;
}

std::string LanePass::picture(Binding binding, const SurfaceSpec& spec, bool written) {
    if (spec.storage == Storage::image) {
        uses_images_ = true;
        return value(written ? "__write_only image2d_t" : "__read_only image2d_t", std::move(binding));
    }
    const std::string words = value("__global uint *restrict", std::move(binding));
    const std::string size = value("int2", size_bytes(spec.size));
    setup_ += fmt::format("const pm_Buffer {0}_picture = {{{0} + {1}, {2}.x, {2}.y, {3}}}; ", words,
                          spec.header_bytes() / sizeof(cl_uint), size, static_cast<int>(spec.texel));
    return words + "_picture";
}

void LanePass::add_planes(const std::string& name, const PlanesRef& planes, const VideoFormat& format) {
    const Numbers matrix = planes.output ? rgba_to_samples(format) : samples_to_rgba(format);
    arguments_ += fmt::format(", PM_PLANE_ARGUMENTS({})", name);
    argument_names_ += fmt::format(", PM_PLANE_NAMES({})", name);
    bindings_.insert(bindings_.end(),
                     {planes, size_bytes(format.size), NumberType::named("float16")->encode(matrix)});
}

void LanePass::read_frame(const VideoFormat& format) {
    add_planes("pm_in", {}, format);
    input_ = format;
    shade("p = pm_read_frame(&pm_in, &pm_in_layout, at.x, at.y);");
    steps_ += loose_clamp;
    labels_.emplace_back("to RGBA");
}

void LanePass::load(const PictureRef& picture, const SurfaceSpec& spec) {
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

void LanePass::to_ycbcr() {
    drop_clamp();
    shade("p = clamped(pm_to_ycbcr(p));");
}

void LanePass::from_ycbcr() {
    steps_.append("p = pm_from_ycbcr(p); ").append(loose_clamp);
}

void LanePass::drop_clamp() {
    if (steps_.ends_with(loose_clamp))
        steps_.resize(steps_.size() - loose_clamp.size());
}

std::string LanePass::include(const Filter& filter) {
    const std::size_t number =
        std::ranges::find_if(
            filters_,
            [&](const Filter& other) { return other.file().source.code == filter.file().source.code; }) -
        filters_.begin();
    if (number == filters_.size())
        filters_.push_back(filter);
    needs_one_lane_ |= filter.file().scalar_style();
    return name_prefix(number);
}

void LanePass::call(const Filter& filter, const std::string& function,
                    const std::vector<std::string>& arguments, const std::optional<LaneFunction>& on_lanes) {
    const bool needed_one_lane = needs_one_lane_;
    const std::string name = include(filter) + function;
    if (on_lanes) {
        needs_one_lane_ = needed_one_lane;
        tiled_ |= on_lanes->reads_across_rows;
        lane_functions_.insert(on_lanes->code);
        shade(fmt::format("p = pm_either({0}({2}), {1}(at, {2}));", name, on_lanes->name,
                          fmt::join(arguments, ", ")));
    } else {
        shade(fmt::format("p = {}({});", name, fmt::join(arguments, ", ")));
    }
    labels_.push_back(filter.file().passes.size() > 1 ? filter.name() + ' ' + function : filter.name());
}

void LanePass::call_kernel(const std::string& label, const std::string& code, const std::string& statement) {
    kernels_.insert(code);
    shade(statement);
    labels_.push_back(label);
}

void LanePass::store(const PictureRef& picture, const SurfaceSpec& spec) {
    const std::string target = this->picture(picture, spec, true);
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
        std::ranges::any_of(filters_, [](const Filter& filter) { return filter.makes_alpha(); });
    return input_ && same_chroma_grid(*input_, output) && !stores_ && !makes_alpha && kernels_.empty()
               ? ChromaResampling::in_blocks
               : chroma_;
}

bool LanePass::would_repeat_filters(const VideoFormat& output) const {
    return !(filters_.empty() && kernels_.empty()) &&
           resampling_for(output) == ChromaResampling::interpolated && chroma_site(output).y != 0.5;
}

void LanePass::write_frame(std::size_t output, const VideoFormat& format) {
    drop_clamp();
    chroma_ = resampling_for(format);
    add_planes("pm_out", {output}, format);
    output_ = format;
    labels_.emplace_back("to output");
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
    return output_ && chroma_ == ChromaResampling::interpolated && chroma_site(*output_).x == 0;
}

std::string LanePass::block_macros(int lanes) const {
    const auto [columns, rows] = block(lanes);
    const double site = chroma_ == ChromaResampling::interpolated ? chroma_site(output_.value()).y : 0.5;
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
    text += "PM_BEGIN_FILTERS\n";
    for (std::size_t number = 0; number < filters_.size(); ++number)
        if (lanes == 1 || !filters_[number].file().scalar_style())
            text += scoped_code(filters_[number].file(), name_prefix(number));
    text += "PM_END_FILTERS\n";
    // These come after the filters, for which cpu_maths.cl must not replace any function.
    if (lanes > 1 && !(kernels_.empty() && lane_functions_.empty()))
        text += prelude_file("lane_masks.cl") + prelude_file("lane_memory.cl") +
                prelude_file("lane_images.cl") + prelude_file("cpu_maths.cl") +
                fmt::format("#line 1 \"vectorised code\"\n{}{}", fmt::join(kernels_, ""),
                            fmt::join(lane_functions_, ""));
    const std::string setup = setup_ + (input_ ? planes_setup("pm_in", *input_, chroma_) : "") +
                              (output_ ? planes_setup("pm_out", *output_, chroma_) : "");
    text += fmt::format(
        "#line 1 \"the planned pass\"\n#define PM_ARGUMENTS {}\n#define PM_SETUP {}\n#define PM_SHADE {}\n",
        arguments_, setup, steps_);
    text += fmt::format("#define PM_ARGUMENT_NAMES {}\n#define PM_STRETCH {}\n", argument_names_,
                        tile(lanes).width);
    if (output_)
        text += block_macros(lanes);
    return text + prelude_file("pass.cl");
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

Pass LanePass::build(Device& device, Storage storage) const {
    const int lanes = device.works_in_host_memory() && !uses_images_ && !needs_one_lane_ ? 16 : 1;
    Pass pass{.name = labels_.empty() ? "repack" : fmt::to_string(fmt::join(labels_, " + ")),
              .program = program(device, lanes, storage),
              .kernel = "pm_pass",
              .bindings = bindings_};

    const Size size = output_ ? output_->size : size_;
    const std::size_t most = pass.program->kernels.at(pass.kernel).max_group;
    const std::size_t group_columns = lanes > 1 ? 1 : std::min<std::size_t>(gpu_group.width, most);
    const std::size_t group_rows = std::min<std::size_t>(tile(lanes).height, most / group_columns);
    const std::size_t columns = divide_up(size.width, tile(lanes).width);
    const std::size_t rows = divide_up(size.height, block(lanes).height);
    // The first and last work item of such a group write nothing; see pass.cl.
    const std::size_t writing_columns = group_columns - (lanes == 1 && reads_neighbours() ? 2 : 0);
    pass.local = {group_columns, group_rows};
    pass.global = {divide_up(columns, writing_columns) * group_columns,
                   divide_up(rows, group_rows) * group_rows};
    return pass;
}

} // namespace pixelmill
