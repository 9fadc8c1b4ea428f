#include "filter/plan/mosaic.hpp"

#include "filter/plan/arguments.hpp"
#include "filter/side_conversion.hpp"

namespace pixelmill {
namespace {

Size size_in_cell(const VideoFormat& picture, const CropView& cell) {
    const Size fitted = fitted_size(picture.upright().shape(), cell.size);
    return {std::max(fitted.width / 2 * 2, 2), std::max(fitted.height / 2 * 2, 2)};
}

CropView middle_of(const CropView& cell, Size size) {
    return {cell.left + (cell.size.width - size.width) / 4 * 2,
            cell.top + (cell.size.height - size.height) / 4 * 2, size};
}

class Mosaic {
public:
    Mosaic(PlanBuilder& builder, const FilterSetup& setup)
        : builder_(builder), setup_(setup),
          format_(builder.on_planes() ? intermediate_planes(setup.result) : setup.result),
          frame_(builder.add_intermediate(format_.size, Layout::of_planes(format_))) {}

    [[nodiscard]] int frame() const { return frame_; }

    /// `color` is the value of the filter's argument.
    void paint_background(const Filter& filter, Binding color) {
        LanePass code(format_.size, ChromaResampling::in_blocks);
        const Colour& colour = setup_.result.colour;
        code.call(filter, setup_.passes.at(0).function,
                  {"p", code.value("float4", std::move(color)),
                   std::to_string(colour.hdr() ? static_cast<int>(colour.transfer) : 0)});
        code.write_frame(0, format_);
        Pass& pass = builder_.emit(code);
        pass.once = true;
        write_into(pass, {.size = format_.size});
    }

    void add_main_input(const CropView& place) {
        builder_.write_output(format_of(place));
        builder_.plan().outputs.pop_back();
        write_into(builder_.plan().passes.back(), place);
    }

    void add_side_input(std::shared_ptr<SideInput> source, const VideoFormat& picture, const CropView& cell) {
        const CropView place = middle_of(cell, size_in_cell(picture, cell));
        const auto accept = [&](const VideoFormat& /*offered*/) { return format_of(place); };
        const PlanRequest request{
            .input = picture, .chain = conversion_for_cell(picture, cell, setup_), .outputs = {accept}};
        builder_.add_side_input(std::move(source),
                                plan_side_input(builder_.engine(), request, builder_.working_layout()));
        write_into(builder_.plan().passes.back(), place);
    }

private:
    [[nodiscard]] VideoFormat format_of(const CropView& place) const {
        VideoFormat format = format_;
        format.size = place.size;
        format.colour = setup_.result.colour;
        return format;
    }

    /// Has a pass that would write an output write a part of the mosaic.
    void write_into(Pass& pass, const CropView& place) const {
        const auto output = std::ranges::find_if(pass.bindings, [](const Binding& binding) {
            const auto* planes = std::get_if<PlanesRef>(&binding);
            return planes && planes->output;
        });
        const std::vector<Binding> planes = plane_bindings({frame_}, format_, place);
        pass.bindings.insert(pass.bindings.erase(output), planes.begin(), planes.end());
        pass.name.replace(pass.name.rfind("to output"), std::string::npos, "to mosaic");
    }

    PlanBuilder& builder_;
    const FilterSetup& setup_;
    const VideoFormat format_;
    const int frame_;
};

} // namespace

Chain conversion_for_cell(const VideoFormat& picture, const CropView& cell, const FilterSetup& mosaic) {
    return side_conversion(picture, {scale_filter(size_in_cell(picture, cell), "area")},
                           mosaic.result.colour);
}

void add_mosaic(PlanBuilder& builder, const Filter& filter, const FilterSetup& setup, Size input) {
    const FilterSetup::Pass& background = setup.passes.at(0);
    const bool on_planes = builder.on_planes();
    Arguments arguments(builder, filter, setup);
    arguments.begin_pass(background, background.function);

    Mosaic mosaic(builder, setup);
    mosaic.paint_background(filter, arguments.value({.name = "color", .type = "float4"}, "color", {}));
    mosaic.add_main_input(middle_of(setup.cells.front(), input));
    for (std::size_t cell = 1; const SideInputAddress& address : side_inputs_of(filter, "with")) {
        const std::shared_ptr<SideInput> source =
            arguments.side_input({.name = "with", .type = "Picture"}, address);
        mosaic.add_side_input(source, source->format(), setup.cells.at(cell++));
    }
    arguments.end_pass();

    // The next step overwrites the mosaic, so a filter that keeps earlier frames must get a copy.
    builder.continue_from(mosaic.frame());
    if (on_planes)
        builder.extend_plane_pass();
    else
        builder.extend_pass();
}

} // namespace pixelmill
