#include "filter/plan/fused_pass.hpp"

#include "filter/chroma_grid.hpp"
#include "filter/plan/compiler.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace pixelmill {
namespace {

Bytes size_bytes(Size size) {
    return NumberType::named("int2")->encode(Numbers{1.0 * size.width, 1.0 * size.height});
}

std::string argument_name(std::size_t binding) {
    return fmt::format("pm_argument{}", binding);
}

} // namespace

std::vector<Binding> plane_bindings(const PictureRef& picture, const VideoFormat& format,
                                    const CropView& part) {
    Numbers offsets(4);
    Numbers strides(4);
    double offset = 0;
    for (int plane = 0; plane < format.pixels.plane_count(); ++plane) {
        strides[plane] = format.pixels.row_bytes(plane, format.size.width);
        offsets[plane] = offset + strides[plane] * format.pixels.rows(plane, part.top) +
                         format.pixels.row_bytes(plane, part.left);
        offset += strides[plane] * format.pixels.rows(plane, format.size.height);
    }
    return {picture,
            picture,
            picture,
            picture,
            NumberType::named("uint4")->encode(offsets),
            NumberType::named("int4")->encode(strides)};
}

FusedPass::FusedPass(Size size) : bindings_{size_bytes(size)} {}

std::string FusedPass::value(const std::string& type, Binding binding) {
    const auto* buffer = std::get_if<BufferRef>(&binding);
    if (!buffer || !buffer->start)
        return add_argument(type, std::move(binding));

    // Memory that is shared is passed once.
    const auto is_same = [&](const Binding& other) {
        return std::holds_alternative<BufferRef>(other) &&
               std::get<BufferRef>(other).position == buffer->position;
    };
    const std::size_t number = std::ranges::find_if(bindings_, is_same) - bindings_.begin();
    if (number == bindings_.size())
        add_argument("__global char *", BufferRef{buffer->position});
    std::get<BufferRef>(bindings_[number]).written |= buffer->written;
    const Bytes start = NumberType::named("uint")->encode(Numbers{static_cast<double>(*buffer->start)});
    return fmt::format("(({})({} + {}))", type, argument_name(number), add_argument("uint", start));
}

std::string FusedPass::add_argument(const std::string& type, Binding binding) {
    std::string name = argument_name(bindings_.size());
    arguments_ += fmt::format(", {} {}", type, name);
    argument_names_ += ", " + name;
    bindings_.push_back(std::move(binding));
    return name;
}

std::string FusedPass::add_buffer(const PictureRef& picture, const SurfaceSpec& spec) {
    const std::string words = value("__global uint *restrict", picture);
    const std::string size = value("int2", size_bytes(spec.size));
    declare(fmt::format("const pm_Buffer {0}_picture = {{{0} + {1}, {2}.x, {2}.y, {3}}};", words,
                        spec.header_bytes() / sizeof(cl_uint), size, static_cast<int>(spec.texel)));
    return words + "_picture";
}

void FusedPass::add_frame(const std::string& name, std::variant<PictureRef, PlanesRef> frame,
                          const VideoFormat& format, const Numbers& matrix) {
    arguments_ += fmt::format(", PM_PLANE_ARGUMENTS({})", name);
    argument_names_ += fmt::format(", PM_PLANE_NAMES({})", name);
    const auto* picture = std::get_if<PictureRef>(&frame);
    if (picture && picture->intermediate != input_frame)
        std::ranges::move(plane_bindings(*picture, format), std::back_inserter(bindings_));
    else
        bindings_.emplace_back(picture ? PlanesRef() : std::get<PlanesRef>(frame));
    bindings_.insert(bindings_.end(),
                     {size_bytes(format.size), NumberType::named("float16")->encode(matrix)});
}

std::string FusedPass::frame_setup(const std::string& name, const VideoFormat& format, bool interpolated) {
    const PixelFormat& pixels = format.pixels;
    std::string channels;
    for (const PixelFormat::Channel& channel : pixels.channels)
        channels += fmt::format("{{{}, {}, {}}},", channel.plane, channel.step, channel.offset);
    interpolated = interpolated && pixels.subsampled();
    const ChromaGrid grid(format);
    return fmt::format(
        "const pm_Planes {0} = PM_PLANES({0}); "
        "const pm_Layout {0}_layout = {{{1}, {2}, {3}, {4}, {5:d}, {6:d}, {7:.1f}f, {8:.1f}f, {{{9}}}}}; ",
        name, pixels.depth, pixels.shift, grid.x.shift, grid.y.shift, grid.by_field, interpolated,
        interpolated ? grid.x.site : 0.5, interpolated ? grid.y.site : 0.5, channels);
}

std::string FusedPass::include(const Filter& filter) {
    const auto has_same_code = [&](const Filter& other) {
        return other.file().source.code == filter.file().source.code;
    };
    const std::size_t number = std::ranges::find_if(filters_, has_same_code) - filters_.begin();
    if (number == filters_.size())
        filters_.push_back(filter);
    return name_prefix(number);
}

std::string FusedPass::add_function(const Filter& filter, const std::string& function) {
    label(filter.file().passes.size() > 1 ? filter.name() + ' ' + function : filter.name());
    return include(filter) + function;
}

std::string FusedPass::filter_code(int lanes) const {
    std::string text = "PM_BEGIN_FILTERS\n";
    for (std::size_t number = 0; number < filters_.size(); ++number)
        if (lanes == 1 || !filters_[number].file().scalar_style())
            text += scoped_code(filters_[number].file(), name_prefix(number));
    return text + "PM_END_FILTERS\n";
}

std::string FusedPass::work_item_code(const std::string& more_setup) const {
    return fmt::format("#line 1 \"the planned pass\"\n#define PM_ARGUMENTS {}\n#define PM_ARGUMENT_NAMES {}\n"
                       "#define PM_SETUP {}{}\n",
                       arguments_, argument_names_, setup_, more_setup) +
           prelude_file("work_item.cl");
}

Pass FusedPass::launch(std::shared_ptr<const Program> program, Size items, Size group,
                       int idle_columns) const {
    Pass pass{.name = labels_.empty() ? "repack" : fmt::to_string(fmt::join(labels_, " + ")),
              .program = std::move(program),
              .kernel = "pm_pass",
              .bindings = bindings_};
    const std::size_t most = pass.program->kernels.at(pass.kernel).max_group;
    const std::size_t columns = std::min<std::size_t>(group.width, most);
    const std::size_t rows = std::min<std::size_t>(group.height, most / columns);
    pass.local = {columns, rows};
    pass.global = {divide_up(items.width, static_cast<int>(columns) - idle_columns) * columns,
                   divide_up(items.height, static_cast<int>(rows)) * rows};
    return pass;
}

} // namespace pixelmill
