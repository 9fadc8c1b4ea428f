// mpv's renderer, as far as shaders can see it. Each word in capitals is a stage that they can hook.
//
//   LUMA ─────────────────────┐
//   CHROMA ─> CHROMA_SCALED ──┼─> NATIVE ─> MAIN ─> LINEAR ─> SIGMOID ─> PREKERNEL ─> the scaler ─┐
//   ALPHA ─> ALPHA_SCALED ────┤                                                                   │
//   or RGB ───────────────────┘                    OUTPUT <─ PREOUTPUT <─ SCALED <─ POSTKERNEL <──┘
//
// Every conversion between two stages is added, and those that the result does not need are dropped at the
// end.
#include "filter/shader/stages.hpp"

#include "filter/shader/hook_runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace pixelmill {
namespace {

using PictureSource = ShaderGraph::Picture::Source;

/// As in kernels/shaders/convert.glsl.
enum class StageCoding { yuv, rgb, linear, sigmoid };

Filter stage_shader(const std::string& name) {
    static const auto shaders = [] {
        std::map<std::string, Filter> all;
        for (const std::string stem : {"convert", "merge", "scale"})
            all.try_emplace(stem, stem,
                            std::make_shared<FilterFile>(
                                SourceText::from_text(stem + ".glsl", shader_text(stem + ".glsl")), false));
        return all;
    }();
    return shaders.at(name);
}

Pair sides_of(Size size) {
    return {static_cast<double>(size.width), static_cast<double>(size.height)};
}

Size rounded_size(Pair length) {
    const auto side = [](double exact) {
        return static_cast<int>(std::clamp<double>(std::round(exact), 1, max_frame_side));
    };
    return {side(length[0]), side(length[1])};
}

class Stages {
public:
    Stages(const std::vector<Filter>& row, const FilterContext& context, Size output)
        : context_(context), input_(context.input), graph_{.row = row, .size = output} {}

    StagedShaders run() && {
        const PlacedPicture main = hooks_.run("MAIN", has_yuv_stages() ? run_yuv_stages() : run_rgb_stages());
        const PlacedPicture last = hooks_.run("OUTPUT", hooks_.run("PREOUTPUT", run_scaler_stages(main)));
        if (last.picture != merged_rgb_)
            graph_.channels = {{last.picture, 0}, {last.picture, 1}, {last.picture, 2}};
        graph_.channels_are_yuv = last.picture == merged_rgb_;

        // Shaders are written for a screen, and many leave nonsense in alpha.
        if (std::ranges::any_of(graph_.row, &Filter::makes_alpha))
            graph_.channels.push_back({last.picture, 3});
        else if (alpha_)
            graph_.channels.push_back({scaled(*alpha_, graph_.size).picture, 0});
        graph_.prune();
        hooks_.add_notices();
        return {std::move(graph_), rounded_size(main.length)};
    }

private:
    [[nodiscard]] bool is_hooked(std::string_view stage) const {
        return std::ranges::any_of(graph_.row,
                                   [&](const Filter& filter) { return filter.file().shader->hooks(stage); });
    }

    /// mpv would skip a shader for luma on a picture in RGB. Here the picture is converted for it.
    [[nodiscard]] bool has_yuv_stages() const {
        return input_.pixels.model != PixelFormat::Model::rgb ||
               std::ranges::any_of(graph_.row, [](const Filter& filter) {
                   const ShaderFile& file = *filter.file().shader;
                   return (file.hooks("LUMA") || file.hooks("CHROMA") || file.hooks("CHROMA_SCALED")) &&
                          !file.hooks("RGB");
               });
    }

    PlacedPicture add_picture(const ShaderGraph::Picture& picture) {
        graph_.pictures.push_back(picture);
        return {.picture = static_cast<int>(graph_.pictures.size()) - 1,
                .length = sides_of(picture.size),
                .components = picture.components};
    }

    PlacedPicture rgba_source() {
        return add_picture({input_.size, input_.pixels.has_alpha() ? 4 : 3, PictureSource::rgba});
    }

    /// Returns the picture that one of kernels/shaders makes. It has the place of the first input.
    PlacedPicture add_step(const std::string& shader, const Filter::Values& values,
                           const std::vector<PlacedPicture>& inputs, Size size) {
        ShaderGraph::Step step{.filter = stage_shader(shader).with(values)};
        step.pass = &step.filter.file().shader->passes.at(0);
        for (const PlacedPicture& input : inputs)
            step.inputs.push_back(
                {.names = {step.pass->binds.at(step.inputs.size()).value}, .picture = input.picture});
        PlacedPicture result = inputs[0];
        step.picture = result.picture = add_picture({size}).picture;
        graph_.steps.push_back(std::move(step));
        return result;
    }

    [[nodiscard]] Size size_of(const PlacedPicture& picture) const {
        return graph_.pictures[picture.picture].size;
    }

    /// A picture of this size that the video fills. Scaling across costs more, so it runs at the smaller
    /// height.
    PlacedPicture scaled(PlacedPicture picture, Size size, bool in_blocks = false) {
        const int first = size.height < picture.length[1] ? 1 : 0;
        for (const int axis : {first, 1 - first}) {
            Size next = size_of(picture);
            const double side = (axis == 0 ? next.width : next.height) = axis == 0 ? size.width : size.height;
            const double pitch = picture.length[axis] / side;
            const double start = in_blocks ? 0 : picture.start[axis];
            constexpr double negligible = 1e-6;
            if (next != size_of(picture) || std::abs(pitch - 1) > negligible || std::abs(start) > negligible)
                picture = add_step("scale",
                                   {{"axis", fmt::to_string(axis)},
                                    {"method", in_blocks                ? "nearest"
                                               : pitch > 1 + negligible ? "mitchell"
                                                                        : "spline36"},
                                    {"start", fmt::to_string(start)},
                                    {"pitch", fmt::to_string(pitch)}},
                                   {picture}, next);
            picture.start[axis] = 0;
            picture.length[axis] = side;
        }
        return picture;
    }

    /// Moves the video to the picture's corner, but for a fraction of a pixel: like mpv, it would rather
    /// leave that than blur the picture.
    PlacedPicture trimmed_to_video(PlacedPicture picture) {
        const Size size = rounded_size(picture.length);
        PlacedPicture whole = picture;
        whole.start = {std::trunc(picture.start[0]), std::trunc(picture.start[1])};
        whole.length = sides_of(size);
        picture.picture = scaled(whole, size).picture;
        picture.start = {picture.start[0] - whole.start[0], picture.start[1] - whole.start[1]};
        return picture;
    }

    /// Scales a plane so that each of its texels lies on one of `luma`.
    PlacedPicture scaled_onto(PlacedPicture plane, const PlacedPicture& luma, bool in_blocks = false) {
        for (const int axis : {0, 1}) {
            const double pitch = plane.length[axis] / luma.length[axis];
            plane.start[axis] -= pitch * luma.start[axis];
            plane.length[axis] = pitch * sides_of(size_of(luma))[axis];
        }
        return scaled(plane, size_of(luma), in_blocks);
    }

    void run_alpha_stage() {
        if (input_.pixels.has_alpha())
            alpha_ = hooks_.run("ALPHA", add_picture({input_.size, 1, PictureSource::alpha}));
    }

    PlacedPicture run_rgb_stages() {
        hooks_.reference = rgba_source();
        hooks_.reference = trimmed_to_video(hooks_.run("RGB", hooks_.reference));
        run_alpha_stage();
        return hooks_.run("NATIVE", hooks_.reference);
    }

    PlacedPicture chroma_source() {
        const bool is_yuv = input_.pixels.model == PixelFormat::Model::yuv;
        graph_.reads_planes = is_yuv && context_.is_input_frame;
        graph_.coding =
            is_yuv ? input_
                   : VideoFormat{.pixels = pixels::planar_yuv(8, 0, 0),
                                 .colour = {Matrix::bt709, input_.pixels.model == PixelFormat::Model::grey}};
        const ChromaGrid grid(input_);
        const std::array axes =
            graph_.reads_planes ? std::array{grid.x, grid.y} : std::array<ChromaAxis, 2>{};
        PlacedPicture chroma =
            add_picture({{axes[0].samples_for(input_.size.width), axes[1].samples_for(input_.size.height)},
                         2,
                         PictureSource::chroma});
        for (const int axis : {0, 1}) {
            chroma.start[axis] = axes.at(axis).sample_at(-0.5) + 0.5;
            chroma.length[axis] = sides_of(input_.size)[axis] / (1 << axes.at(axis).shift);
        }
        return chroma;
    }

    PlacedPicture run_yuv_stages() {
        const PlacedPicture first_luma = hooks_.reference =
            add_picture({input_.size, 1, PictureSource::luma});
        const PlacedPicture first_chroma = chroma_source();
        hooks_.provide("CHROMA", first_chroma);
        const PlacedPicture luma = trimmed_to_video(hooks_.run("LUMA", first_luma));
        PlacedPicture chroma = hooks_.run("CHROMA", first_chroma);
        run_alpha_stage();
        const bool planes_changed =
            luma.picture != first_luma.picture || chroma.picture != first_chroma.picture;

        // Interpolation would spread colours beyond the area that a later mask hides.
        const PlacedPicture scaled_chroma = scaled_onto(chroma, luma, context_.before_mask);
        chroma = hooks_.run("CHROMA_SCALED", scaled_chroma);
        if (alpha_)
            alpha_ = hooks_.run("ALPHA_SCALED", scaled_onto(*alpha_, luma));

        const auto merged = [&](bool to_rgb) {
            PlacedPicture all =
                add_step("merge", {{"to_rgb", to_rgb ? "1" : "0"}, {"has_alpha", alpha_ ? "1" : "0"}},
                         {luma, chroma, alpha_.value_or(luma)}, size_of(luma));
            all.components = 4;
            return all;
        };
        hooks_.reference = merged(false);
        if (const PlacedPicture native = hooks_.run("NATIVE", hooks_.reference);
            native.picture != hooks_.reference.picture)
            return converted(native, StageCoding::yuv, StageCoding::rgb);
        // The plan's own conversion is faster. Only mpv's shaders on subsampled chroma expect another result.
        if (!planes_changed && chroma.picture == scaled_chroma.picture &&
            (chroma.picture == first_chroma.picture || graph_.row[0].file().shader->is_shadertoy))
            return rgba_source();

        const PlacedPicture rgb = merged(true);
        merged_rgb_ = rgb.picture;
        graph_.channels = {{luma.picture, 0}, {chroma.picture, 0}, {chroma.picture, 1}};
        return rgb;
    }

    PlacedPicture converted(const PlacedPicture& picture, StageCoding from, StageCoding to) {
        if (from == to)
            return picture;
        const auto number = [](StageCoding coding) { return fmt::to_string(static_cast<int>(coding)); };
        return add_step("convert", {{"from", number(from)}, {"to", number(to)}}, {picture}, size_of(picture));
    }

    /// SDR is enlarged on a sigmoid curve, and all video is shrunk in linear light.
    PlacedPicture run_scaler_stages(PlacedPicture picture) {
        const Size from = rounded_size(picture.length);
        const bool shrinks = graph_.size.width < from.width || graph_.size.height < from.height;
        const bool enlarges = from != graph_.size && !shrinks;
        const bool uses_sigmoid = !input_.colour.hdr() && (enlarges || is_hooked("SIGMOID"));
        const bool uses_linear = uses_sigmoid || shrinks || is_hooked("LINEAR");
        const StageCoding outer = uses_linear ? StageCoding::linear : StageCoding::rgb;
        const StageCoding inner = uses_sigmoid ? StageCoding::sigmoid : outer;

        // A stage that changes nothing leaves the picture in its coding, so that conversions do not pile up.
        StageCoding coding = StageCoding::rgb;
        const auto run_in = [&](const std::string& stage, StageCoding wanted) {
            const PlacedPicture before = converted(picture, coding, wanted);
            if (const PlacedPicture after = hooks_.run(stage, before); after.picture != before.picture)
                std::tie(picture, coding) = std::pair(after, wanted);
        };
        if (uses_linear)
            run_in("LINEAR", outer);
        if (uses_sigmoid)
            run_in("SIGMOID", inner);
        run_in("PREKERNEL", inner);
        picture = from == graph_.size
                      ? trimmed_to_video(picture)
                      : scaled(converted(picture, std::exchange(coding, inner), inner), graph_.size);
        run_in("POSTKERNEL", inner);
        run_in("SCALED", outer);
        return converted(picture, coding, StageCoding::rgb);
    }

    const FilterContext& context_;
    const VideoFormat& input_;
    ShaderGraph graph_;
    HookRunner hooks_{graph_};
    std::optional<PlacedPicture> alpha_;
    int merged_rgb_ = -1; ///< If this picture is the result, the last pass can do without it.
};

} // namespace

StagedShaders run_stages(const std::vector<Filter>& row, const FilterContext& context, Size output) {
    return Stages(row, context, output).run();
}

} // namespace pixelmill
