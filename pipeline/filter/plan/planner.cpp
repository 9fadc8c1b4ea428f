#include "filter/plan/planner.hpp"

#include "filter/plan/kernel_filter.hpp"
#include "filter/plan/short_filter.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

namespace pixelmill {
namespace {

bool is_padded_copy(Size picture, Size frame) {
    const auto fits = [](int side, int padded) { return padded == side || padded == side + side % 2; };
    return fits(picture.width, frame.width) && fits(picture.height, frame.height);
}

/// The largest size within `frame` at which `picture` keeps its shape.
Size fitted(const VideoFormat& picture, const VideoFormat& frame) {
    const double shape = picture.shape() / frame.sample_aspect.value();
    // A bar of one pixel is only rounding.
    const auto side = [](double wanted, int most) {
        return wanted > most - 2 ? most : std::max(1, static_cast<int>(std::lround(wanted)));
    };
    return {side(frame.size.height * shape, frame.size.width),
            side(frame.size.width / shape, frame.size.height)};
}

/// Interpolation would spread the colour of pixels that a mask hides to their neighbours, before the mask
/// acts.
ChromaResampling chroma_resampling(const PlanRequest& request) {
    const auto hides_areas = [](const Filter& filter) { return filter.file().hides_areas; };
    return request.input.pixels.subsampled() && std::ranges::any_of(request.chain, hides_areas)
               ? ChromaResampling::in_blocks
               : ChromaResampling::interpolated;
}

/// Walks a chain, and adds the filters that the input, a filter or an output needs unasked.
class Planner {
public:
    Planner(const Engine& engine, const PlanRequest& request, Storage storage)
        : request_(request), builder_(engine, request.input, storage, chroma_resampling(request)),
          format_(request.input) {
        builder_.plan().clear_level = request.clear_level;
        warn_of_extra_layers();
        turn_upright();
        for (const Filter& filter : request.chain)
            add(filter);
    }

    /// What is added for one output changes nothing for the others.
    void add_outputs() {
        std::vector<Output> distinct;
        for (const Acceptor& accept : request_.outputs) {
            const Output output = ask(accept);
            builder_.plan().output_order.push_back(std::ranges::find(distinct, output) - distinct.begin());
            if (builder_.plan().output_order.back() == distinct.size())
                distinct.push_back(output);
        }

        // With no filter, each output converts the input itself, and so gets all of its levels.
        if (builder_.plan().unfiltered && !distinct.empty() &&
            std::ranges::none_of(distinct, &Output::deinterlaced)) {
            for (const VideoFormat offered = format_; const Output& output : distinct) {
                builder_.read_input();
                format_ = offered;
                add_output(output.format);
            }
            return;
        }

        const auto branch = [&] {
            return std::pair(builder_.finish_pass(builder_.working_layout()), format_);
        };
        const bool all_deinterlaced = std::ranges::all_of(distinct, &Output::deinterlaced);
        std::array<std::pair<int, VideoFormat>, 2> pictures; // As the chain leaves it, and deinterlaced.
        if (distinct.size() != 1 && (distinct.empty() || !all_deinterlaced))
            pictures[0] = branch();
        if (std::ranges::any_of(distinct, &Output::deinterlaced))
            deinterlace("an output takes whole frames");
        if (distinct.size() == 1)
            return add_output(distinct[0].format);

        pictures[1] = branch();
        for (const Output& output : distinct) {
            const auto& [intermediate, format] = pictures.at(output.deinterlaced ? 1 : 0);
            builder_.continue_from(intermediate);
            format_ = format;
            add_output(output.format);
        }
        // The chain has been checked, and nobody wants its frames.
        if (distinct.empty())
            builder_.plan() = {.facts = builder_.plan().facts, .input = request_.input};
    }

    PlanBuilder& builder() { return builder_; }

private:
    struct Output {
        VideoFormat format;
        bool deinterlaced = false;
        bool operator==(const Output&) const = default;
    };

    [[nodiscard]] bool interlaced() const { return format_.field_order != FieldOrder::progressive; }

    [[nodiscard]] bool needs_whole_frames(const VideoFormat& output) const {
        return interlaced() &&
               (output.field_order == FieldOrder::progressive || !is_padded_copy(format_.size, output.size));
    }

    [[nodiscard]] Output ask(const Acceptor& accept) const {
        const VideoFormat wanted = accept(format_);
        if (!needs_whole_frames(wanted))
            return {wanted};
        VideoFormat whole_frames = format_;
        whole_frames.field_order = FieldOrder::progressive;
        return {accept(whole_frames), true};
    }

    void add_output(const VideoFormat& output) {
        if (format_.colour.hdr() && !output.colour.hdr())
            tone_map("an output holds only SDR");
        if (!is_padded_copy(format_.size, output.size)) {
            const Size size = fitted(format_, output);
            add(Filter::parse(fmt::format("scale width={} height={}", size.width, size.height)));
            if (size != output.size)
                add(Filter::parse(
                    fmt::format("pad width={} height={}", output.size.width, output.size.height)));
        }
        if (format_.pixels.has_alpha() && !output.pixels.has_alpha())
            warn("leaving out the alpha channel, which an output cannot hold");
        if (format_.spatial != SpatialTags{} && output.spatial == SpatialTags{})
            warn("leaving out the 360° and stereo tags, which an output cannot hold");
        unfuse();
        builder_.write_output(output);
    }

    void warn(std::string text) { builder_.plan().facts.notices.push_back({std::move(text), true}); }

    void warn_of_extra_layers() {
        const ExtraLayers& layers = format_.extra_layers;
        if (layers.second_view)
            warn("leaving out the video's second layer, which holds the second eye or alpha");
        if (layers.dolby_vision)
            warn("leaving out Dolby Vision's data for each frame, so only the base layer remains");
        if (layers.hdr10_plus)
            warn("leaving out HDR10+'s data for each frame, so only HDR10 remains");
    }

    /// Takes over the format of a filter's result, less what was true only of the picture before it.
    void note_change(const Filter& filter, VideoFormat result) {
        const FilterFile& file = filter.file();
        const bool moved = file.changes_geometry || (!file.built_in && result.size != format_.size);
        if (moved && std::exchange(result.spatial, {}) != SpatialTags{})
            warn(fmt::format("leaving out the 360° and stereo tags, since {} changes the geometry",
                             filter.name()));
        result.original_pixels.reset();
        builder_.plan().unfiltered = false;
        format_ = std::move(result);
    }

    void turn_upright() {
        const auto [transpose, mirror_x, mirror_y] = std::exchange(format_.orientation, {});
        if (interlaced() && (transpose || mirror_x || mirror_y))
            deinterlace("the picture must be turned upright");
        if (transpose)
            add(Filter::parse(mirror_y && !mirror_x ? "rotate angle=270" : "rotate angle=90"));
        if (transpose ? mirror_x == mirror_y : mirror_x || mirror_y)
            add(Filter::parse(!mirror_y                ? "flip direction=horizontal"
                              : transpose || !mirror_x ? "flip direction=vertical"
                                                       : "flip direction=both"));
    }

    void deinterlace(const std::string& reason) {
        builder_.plan().facts.notices.push_back({"deinterlacing, since " + reason});
        add(Filter::parse("deinterlace"));
    }

    void tone_map(const std::string& reason) {
        builder_.plan().facts.notices.push_back({"tone-mapping HDR to SDR, since " + reason});
        add(Filter::parse("tonemap"));
    }

    void unfuse() {
        if (!request_.fuse)
            builder_.finish_pass(builder_.working_layout());
    }

    /// Calls `work`, and names the filter in its errors. The compiler's name their files themselves.
    template <typename Work>
    static auto naming(const Filter& filter, Work&& work) {
        try {
            return std::forward<Work>(work)();
        } catch (const BuildError&) {
            throw;
        } catch (const SizeError& error) {
            throw SizeError(error.side, fmt::format("{}: {}", filter.name(), error.what()));
        } catch (const Error& error) {
            throw UsageError("{}: {}", filter.name(), error.what());
        }
    }

    [[nodiscard]] FilterSetup prepared(const Filter& filter) const {
        return naming(filter, [&] {
            return prepare(filter, {format_, request_.stream_name, request_.live, request_.load_subtitles});
        });
    }

    /// Adds what the filter needs before it, and prepares it for the picture that it then gets.
    FilterSetup meet_needs(const Filter& filter) {
        const FilterFile& file = filter.file();
        FilterSetup setup = prepared(filter);
        const VideoFormat prepared_for = format_;

        const auto looks_around = [&](const auto& pass) {
            return !file.short_form() || takes_picture(filter, pass);
        };
        if (interlaced() && !file.expects_fields && std::ranges::any_of(setup.passes, looks_around))
            deinterlace(filter.name() + " may look at neighbouring rows");

        const auto holds_8_bits = [&] { return KernelFilter(builder_, filter, setup).holds_8_bits(); };
        if (format_.colour.hdr() && !file.short_form() && naming(filter, holds_8_bits))
            tone_map(filter.name() + " works on 8 bits");
        if (format_ != prepared_for)
            setup = prepared(filter);
        return setup;
    }

    void add(const Filter& filter) {
        const FilterFile& file = filter.file();
        if (format_.colour.hdr() && file.expects_sdr && !(file.parameter("hdr") && filter.number("hdr") != 0))
            tone_map(filter.name() + " expects SDR");
        const FilterSetup setup = meet_needs(filter);
        const PlanFacts& facts = builder_.plan().facts;
        const auto remembering = [&] { return facts.earlier_frames + facts.later_frames + facts.recursions; };
        const int remembering_before = remembering();

        // Even a step that changes nothing would clamp the colours to RGB.
        if (setup.passes.empty() || (file.built_in && filter.name() == "copy")) {
            format_ = setup.result;
        } else {
            unfuse();
            if (file.ycbcr)
                builder_.extend_pass().to_ycbcr();
            builder_.engine().check_size(filter, format_.size);
            naming(filter, [&] {
                if (file.short_form())
                    add_short_filter(builder_, filter, setup, format_.size);
                else
                    KernelFilter(builder_, filter, setup).add(format_.size);
            });
            if (file.ycbcr)
                builder_.extend_pass().from_ycbcr();
            note_change(filter, setup.result);
        }

        // A filter's memory outlasts a change of its own values, but not of anything before it, such as a
        // mask. A filter that hides areas must not remember what it showed under its earlier values.
        upstream_ += fmt::format("\n{:x}{}", std::hash<std::string>()(file.source.code),
                                 file.hides_areas ? filter.text() : "");
        if (remembering() != remembering_before)
            builder_.plan().history_key = upstream_;
        upstream_ += filter.text();
    }

    const PlanRequest& request_;
    PlanBuilder builder_;
    VideoFormat format_; ///< Of the picture so far.
    std::string upstream_;
};

} // namespace

void Notice::log(std::string_view stream_name) const {
    spdlog::log(warning ? spdlog::level::warn : spdlog::level::info, "{}: {}", stream_name, text);
}

std::shared_ptr<const Plan> make_plan(const Engine& engine, const PlanRequest& request) {
    const Device& device = engine.device();
    return explaining_opencl(device.info().name, [&] {
        for (const Storage storage : {Storage::image, Storage::emulated_image}) {
            if (storage == Storage::image && !device.prefers_images())
                continue;
            Planner planner(engine, request, storage);
            planner.add_outputs();
            if (!planner.builder().has_image_beyond(device.info().max_image))
                return std::make_shared<const Plan>(std::move(planner.builder()).finish());
        }
        throw UsageError("a kernel needs real images, and those of {} end at {}x{}", device.info().name,
                         device.info().max_image.width, device.info().max_image.height);
    });
}

int add_picture_input(PlanBuilder& builder, Frame picture, Layout layout) {
    const PlanRequest request{.input = picture.format};
    Planner planner(builder.engine(), request, layout.storage);
    if (layout.texel == Texel::grey_float)
        planner.builder().extend_pass().shade("p = pm_grey(luma(p));");
    return builder.add_side_input(std::move(picture), std::move(planner.builder()), layout);
}

} // namespace pixelmill
