#include "filter/plan/planner.hpp"

#include "filter/chain_results.hpp"
#include "filter/comparison.hpp"
#include "filter/plan/kernel_filter.hpp"
#include "filter/plan/mosaic.hpp"
#include "filter/plan/named_buffers.hpp"
#include "filter/plan/shader_filter.hpp"
#include "filter/plan/short_filter.hpp"
#include "filter/plan/side_by_side.hpp"
#include "filter/plan/timeline.hpp"
#include "filter/shader/shader_setup.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

namespace pixelmill {
namespace {

bool is_padded_copy(Size picture, Size frame) {
    const auto fits = [](int side, int padded) { return padded == side || padded == side + side % 2; };
    return fits(picture.width, frame.width) && fits(picture.height, frame.height);
}

/// Whether a frame of `picture` is one of `output` too, but for its tags.
bool has_same_samples(const VideoFormat& picture, const VideoFormat& output) {
    return picture.size == output.size && picture.pixels == output.pixels &&
           picture.colour.matrix == output.colour.matrix &&
           picture.colour.full_range == output.colour.full_range && ChromaGrid(picture) == ChromaGrid(output);
}

bool is_mask(const Filter& filter) {
    return filter.file().hides_areas;
}

/// A chain with a mask keeps chroma in blocks. Interpolating it would spread the colour of hidden pixels to
/// their neighbours before the mask is applied.
ChromaResampling chroma_resampling(const PlanRequest& request) {
    return request.input.pixels.subsampled() && std::ranges::any_of(request.chain, is_mask)
               ? ChromaResampling::in_blocks
               : ChromaResampling::interpolated;
}

/// Adds a chain's filters to a plan, and inserts those that the input, a filter or an output needs: turning
/// upright, deinterlacing, tone mapping and scaling.
///
/// A chain runs on planes if all its filters can, and an output takes such planes. That is known only once
/// the outputs have chosen their formats. So `add` works out each filter's format at once, but
/// `build_filter`, which adds its passes, is put off for as long as planes are possible.
class Planner {
public:
    Planner(const Engine& engine, const PlanRequest& request, Storage storage)
        : request_(request), builder_(engine, request.input, storage, chroma_resampling(request)),
          ahead_(with_shaders_joined(request.chain)), format_(request.input), probe_(request.probe),
          masks_ahead_(std::ranges::count_if(request.chain, is_mask)),
          planes_possible_(request.planes && !request.probe && has_workable_planes(request.input)) {
        builder_.plan().clear_level = request.clear_level;
        builder_.open_side_input = request.open_side_input
                                       ? request.open_side_input
                                       : stand_in_opener(std::bind_front(&Engine::load_picture, &engine));
        warn_of_extra_layers();
        turn_upright();
        while (!ahead_.empty())
            add_from_chain(take_ahead(ahead_.begin()));
        probe_.reset();
        builder_.plan().facts.output_size = format_.size;
    }

    /// Each output gets its own conversion, so a filter that is inserted for one does not affect the others.
    void add_outputs() {
        std::vector<Output> distinct;
        for (const Acceptor& accept : request_.outputs) {
            if (!accept) {
                builder_.plan().output_order.emplace_back();
                continue;
            }
            const Output output = negotiate(accept);
            builder_.plan().output_order.emplace_back(std::ranges::find(distinct, output) - distinct.begin());
            if (builder_.plan().output_order.back() == distinct.size())
                distinct.push_back(output);
        }

        const auto takes_planes = [&](const Output& output) { return suits_planes(output.format); };
        start_building(planes_possible_ && (distinct.empty() || std::ranges::any_of(distinct, takes_planes)));
        only_output_ = distinct.size() == 1;

        // No picture is wanted. The last pass is built all the same, to check its filters.
        if (distinct.empty()) {
            builder_.bookmark();
            return keep_measuring_passes(builder_.plan());
        }

        // With no filter, each output is converted straight from the input. That keeps the levels that RGB
        // cannot hold.
        if (builder_.plan().unfiltered && std::ranges::none_of(distinct, &Output::deinterlaced)) {
            for (const VideoFormat offered = format_; const Output& output : distinct) {
                builder_.continue_from(input_frame);
                format_ = offered;
                add_output(output.format);
            }
            return;
        }

        const auto branch = [&] { return std::pair(builder_.finish_pass(), format_); };
        const bool all_deinterlaced = std::ranges::all_of(distinct, &Output::deinterlaced);
        std::array<std::pair<int, VideoFormat>, 2> pictures; // As the chain leaves it, and deinterlaced.
        if (distinct.size() != 1 && !all_deinterlaced)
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
    }

    /// Without `add_outputs`, the chain runs on planes if it can.
    PlanBuilder& builder() {
        start_building(planes_possible_);
        return builder_;
    }

private:
    struct Output {
        VideoFormat format;
        bool deinterlaced = false;
        bool operator==(const Output&) const = default;
    };

    /// Runs `work` now, or else when it is known whether the chain runs on planes.
    void build(std::function<void()> work) {
        postponed_.push_back(std::move(work));
        if (building_ || !planes_possible_)
            start_building(false);
    }

    /// Only the first call chooses between planes and RGBA.
    void start_building(bool on_planes) {
        if (!std::exchange(building_, true))
            builder_.allow_planes(planes_possible_ = on_planes);
        for (const auto& work : std::exchange(postponed_, {}))
            work();
    }

    /// An output with finer chroma would show that planes have less of it than RGBA, after shrinking for one.
    [[nodiscard]] bool suits_planes(const VideoFormat& output) const {
        return planes_suit(format_, output) && (output.colour.hdr() || !format_.colour.hdr());
    }

    [[nodiscard]] bool interlaced() const { return format_.field_order != FieldOrder::progressive; }

    [[nodiscard]] bool needs_deinterlacing(const VideoFormat& output) const {
        return interlaced() &&
               (output.field_order == FieldOrder::progressive || !is_padded_copy(format_.size, output.size));
    }

    [[nodiscard]] Output negotiate(const Acceptor& accept) const {
        const VideoFormat wanted = accept(format_);
        if (!needs_deinterlacing(wanted))
            return {wanted};
        VideoFormat progressive = format_;
        progressive.field_order = FieldOrder::progressive;
        return {accept(progressive), true};
    }

    void add_output(const VideoFormat& output) {
        builder_.allow_planes(planes_possible_ && suits_planes(output));
        if (format_.colour.hdr() && !output.colour.hdr())
            tone_map("an output holds only SDR");
        if (!is_padded_copy(format_.size, output.size)) {
            const Size size = fitted_size(format_.shape() / output.sample_aspect.value(), output.size);
            add(scale_filter(size));
            if (size != output.size)
                add(Filter::parse(
                    fmt::format("pad width={} height={}", output.size.width, output.size.height)));
        }
        if (!alpha_maker_.empty() && !output.pixels.has_alpha() && !request_.input.pixels.has_alpha())
            warn(fmt::format(
                "leaving out the alpha that {} writes; to keep it, give that filter alpha=keep and write a "
                "format that holds alpha, such as PNG or WebM. alpha=drop ends this warning",
                alpha_maker_));
        else if (format_.pixels.has_alpha() && !output.pixels.has_alpha())
            warn("leaving out the alpha channel, which an output cannot hold");
        if (format_.spatial != SpatialTags{} && output.spatial == SpatialTags{})
            warn("leaving out the 360° and stereo tags, which an output cannot hold");

        Plan& plan = builder_.plan();
        plan.hands_on_input = request_.outputs_take_any_strides && only_output_ && plan.unfiltered &&
                              has_same_samples(format_, output);
        if (plan.hands_on_input)
            return plan.outputs.push_back(output);
        end_pass_unless_fusing();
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

    /// Makes a filter's result the current format, and drops the tags that the filter has made untrue.
    void apply_format(const Filter& filter, VideoFormat result) {
        const FilterFile& file = filter.file();
        if (file.changes_geometry || (!file.built_in && result.size != format_.size))
            result.spatial = {};
        if (result.spatial != format_.spatial)
            warn(fmt::format("leaving out the 360° and stereo tags, since {} changes the geometry",
                             filter.name()));
        result.original_pixels.reset();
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

    Filter take_ahead(Chain::iterator place) {
        Filter filter = *place;
        ahead_.erase(place);
        return filter;
    }

    void deinterlace(const std::string& reason) {
        // A later filter that makes its frames of fields would find none left, so it runs now instead.
        const auto of_fields = std::ranges::find_if(ahead_, [](const Filter& filter) {
            return filter.file().changes_timing && filter.file().expects_fields;
        });
        if (!on_branch_ && of_fields != ahead_.end() && setup_for(*of_fields).retiming) {
            builder_.plan().facts.notices.push_back({of_fields->name() + " runs earlier, since " + reason});
            return add(take_ahead(of_fields));
        }
        builder_.plan().facts.notices.push_back({"deinterlacing, since " + reason});
        add(Filter::parse("deinterlace"));
    }

    void tone_map(const std::string& reason) {
        builder_.plan().facts.notices.push_back({"tone-mapping HDR to SDR, since " + reason});
        add(Filter::parse("tonemap"));
    }

    void end_pass_unless_fusing() {
        if (!request_.fuse)
            builder_.finish_pass();
    }

    /// Calls `work`, and names the filter in its errors. A compiler's errors name their file already.
    template <typename Work>
    static auto with_filter_name(const Filter& filter, Work&& work) {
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

    [[nodiscard]] FilterSetup setup_for(const Filter& filter) const {
        return with_filter_name(filter, [&] {
            const FilterContext context{format_,
                                        request_.stream_name,
                                        request_.live,
                                        request_.load_subtitles,
                                        masks_ahead_ > 0,
                                        !input_was_read_,
                                        product_of(request_.frame_rate, rate_factor_)};
            return request_.setups
                       ? request_.setups->set_up(fmt::format("{} {}", filters_begun_, input_was_read_),
                                                 filter, context)
                       : set_up_filter(filter, context);
        });
    }

    /// Inserts the deinterlacing or tone mapping that a filter needs, and sets it up for the resulting
    /// format.
    FilterSetup add_prerequisites(const Filter& filter) {
        const FilterFile& file = filter.file();
        FilterSetup setup = setup_for(filter);
        const VideoFormat set_up_for = format_;

        const auto reads_neighbours = [&](const auto& pass) {
            return !file.short_form() || takes_picture(filter, pass);
        };
        const bool acts_at_other_times = setup.passes.empty() && filter.has_keyframes();
        if (interlaced() && !file.expects_fields &&
            (acts_at_other_times || std::ranges::any_of(setup.passes, reads_neighbours)))
            deinterlace(filter.name() + " may look at neighbouring rows");

        const auto holds_8_bits = [&] {
            return KernelFilter(builder_, filter, setup, request_.vectorise).holds_8_bits();
        };
        if (format_.colour.hdr() && file.outline.has_kernels && with_filter_name(filter, holds_8_bits))
            tone_map(filter.name() + " works on 8 bits");
        if (format_ != set_up_for)
            setup = setup_for(filter);
        return setup;
    }

    /// A keyer's alpha is kept. Other changes to alpha are more often accidents.
    void add_from_chain(const Filter& filter) {
        ++filters_begun_;
        if (!original_ && (masks_ahead_ == 0 || is_comparison(filter)) &&
            std::ranges::any_of(request_.chain, is_comparison))
            keep_original();
        if (is_comparison(filter))
            return add_comparison(filter);
        if (!filter.file().buffers.empty() && !changes_pixels(filter))
            return add_on_branch(filter);
        const AlphaEffect effect = builder_.engine().alpha_effect(filter);
        if (effect != AlphaEffect::none && filter.setting("alpha") != "drop")
            alpha_maker_ = filter.name();
        add(effect == AlphaEffect::keys ? filter.keeping_alpha() : filter);
        masks_ahead_ -= is_mask(filter) ? 1 : 0;
    }

    void keep_original() {
        if (std::ranges::any_of(request_.chain, is_mask))
            builder_.plan().facts.notices.push_back({"the left side shows the picture after the last mask"});
        start_building(false);
        original_ = {{builder_.finish_pass(), builder_.plan().retimings.size()}, format_};
        builder_.extend_pass(); // So that a filter that keeps frames has a picture of its own at all times.
        builder_.plan().unfiltered = false;
        input_was_read_ = true;
    }

    void add_comparison(const Filter& filter) {
        VideoFormat both = format_;
        const int right = builder_.finish_pass();
        const auto& [original, format] = original_.value();
        builder_.continue_from(original.picture);
        format_ = format;
        if (original.stage != builder_.plan().retimings.size()) {
            builder_.plan().carried = original;
            builder_.extend_pass(); // This stage needs a copy of its own, to keep earlier frames of.
        }
        for (const Filter& step : conversion_to_stand_beside(format_, both))
            add(step);
        both.size = add_side_by_side(builder_, filter, builder_.finish_pass(), right);
        both.spatial = {};
        both.original_pixels.reset();
        format_ = std::move(both);
    }

    /// For a filter outside its span. Later filters must be set up as they are within it.
    void leave_out(FilterSetup& setup) const {
        VideoFormat result = format_;
        result.field_order = setup.result.field_order;
        result.sample_aspect = setup.result.sample_aspect;
        setup = {.values = std::move(setup.values), .result = std::move(result)};
    }

    /// For a filter that only measures. What is inserted for it, such as tone mapping, does not reach the
    /// filters and outputs after it.
    void add_on_branch(const Filter& filter) {
        const auto picture = std::make_shared<PlanBuilder::Bookmark>();
        build([this, picture] { *picture = builder_.bookmark(); });
        const std::pair before(format_, builder_.plan().unfiltered);
        on_branch_ = true;
        add(filter);
        on_branch_ = false;
        std::tie(format_, builder_.plan().unfiltered) = before;
        build([this, picture] { builder_.return_to(std::move(*picture)); });
    }

    /// Leaves out the passes that come after the probed step.
    void apply_probe(FilterSetup& setup) {
        const std::size_t done = builder_.plan().facts.steps.size();
        if (!probe_ || done + setup.passes.size() <= probe_->step)
            return;
        if (done > probe_->step) {
            setup = {.result = format_};
            return;
        }
        FilterSetup::Pass& last = setup.passes[probe_->step - done];
        setup.skipped_passes = &setup.passes.back() - &last;
        setup.result.size = format_.size;
        for (const FilterSetup::Pass* pass = setup.passes.data(); pass <= &last; ++pass)
            setup.result.size = pass->measures ? setup.result.size : pass->size;
        setup.shows_nans = probe_->shows_nans;
        if (setup.shows_nans &&
            last.texel != Texel::grey_float) // An image of integers would turn a NaN into 0.
            last.texel = Texel::rgba_float;
    }

    void add(const Filter& filter) {
        const FilterFile& file = filter.file();
        if (format_.colour.hdr() && file.expects_sdr && !(file.parameter("hdr") && filter.number("hdr") != 0))
            tone_map(filter.name() + " expects SDR");
        FilterSetup setup = add_prerequisites(filter);
        if (!filter.acts())
            leave_out(setup);
        if (!setup.cells.empty())
            for (const Filter& step : conversion_for_cell(format_, setup.cells.front(), setup))
                add(step);
        const Sizes sizes{format_.size, setup.result.size};

        if (setup.crop && !input_was_read_ && request_.fuse) {
            builder_.crop_input(*setup.crop);
            apply_format(filter, setup.result);
            setup = {.result = format_};
        }
        apply_probe(setup);
        if (setup.retiming)
            rate_factor_ = product_of(rate_factor_, setup.retiming->rate);
        if (constexpr int most = 16; rate_factor_.value() > most || rate_factor_.value() * most < 1)
            throw UsageError("{}: a chain can change the rate by a factor of at most {}", filter.name(),
                             most);
        // A filter that changes nothing is left out, since even an empty step would clamp the colours to RGB.
        if (setup.passes.empty() || (file.built_in && filter.name() == "copy")) {
            setup.passes.clear();
            format_ = setup.result;
        } else {
            apply_format(filter, setup.result);
            builder_.plan().unfiltered = false;
            input_was_read_ = true;
            if (!building_ && !on_branch_ && !setup.suits_planes)
                planes_possible_ = false;
        }
        build([this, filter, setup = std::move(setup), sizes] { build_filter(filter, setup, sizes); });
    }

    void build_filter(const Filter& filter, const FilterSetup& setup, const Sizes& sizes) {
        const FilterFile& file = filter.file();
        // The earlier frames and the state that a filter keeps stay valid when its own values change, but not
        // when anything before it changes, such as a mask. If the filter itself hides areas, its values are
        // part of the key too, since its earlier frames may show what it now hides. So are those that a
        // Retiming holds.
        for (const Filter& part : filter.row())
            upstream_ += fmt::format("\n{:x}{}", std::hash<std::string>()(part.file().source.code),
                                     file.hides_areas || file.shader || setup.retiming ? part.text() : "");
        with_filter_name(filter, [&] {
            add_named_buffers(builder_.plan(), filter.at_sizes(sizes), setup, sizes, upstream_);
        });
        const PlanFacts& facts = builder_.plan().facts;
        const auto history_count = [&] {
            return facts.earlier_frames + facts.later_frames + facts.recursions;
        };
        const int history_before = history_count();
        const int delay_before = builder_.plan().delay;

        if (!setup.passes.empty()) {
            end_pass_unless_fusing();
            if (file.ycbcr)
                builder_.extend_pass().to_ycbcr();
            builder_.engine().check_size(filter, sizes.input);
            with_filter_name(filter, [&] {
                const Filter sized = filter.at_sizes(sizes);
                if (file.shader)
                    add_shader_filter(builder_, sized, setup, request_.vectorise);
                else if (!setup.cells.empty())
                    add_mosaic(builder_, sized, setup, sizes.input);
                else if (file.short_form())
                    add_short_filter(builder_, sized, setup, sizes.input, request_.vectorise);
                else
                    KernelFilter(builder_, sized, setup, request_.vectorise).add(sizes.input);
            });
            if (file.ycbcr)
                builder_.extend_pass().from_ycbcr();
        }

        if (history_count() != history_before)
            builder_.plan().history_key = upstream_;
        upstream_ += filter.text();
        if (filter.needs_time())
            note_timed_filter(filter, setup, builder_.plan().delay - delay_before,
                              history_count() != history_before);
    }

    void note_timed_filter(const Filter& filter, const FilterSetup& setup, int own_delay, bool keeps_frames) {
        // A mosaic inserts filters, which are part of the key of later ones' frames.
        const bool changes_history =
            keeps_frames || own_delay > 0 || !filter.file().buffers.empty() || !setup.cells.empty();
        builder_.plan().timed_filters.push_back(
            {.span = filter.span(),
             .delay = builder_.plan().delay,
             .own_delay = own_delay,
             .hides_areas = is_mask(filter),
             .changes_history = changes_history,
             .may_need_rgba = !setup.suits_planes && (filter.has_keyframes() || !changes_history)});
    }

    const PlanRequest& request_;
    PlanBuilder builder_;
    Chain ahead_;                ///< The filters that are still to be added.
    Rational rate_factor_{1, 1}; ///< Of the filters so far.
    VideoFormat format_;         ///< Of the current picture.
    std::string upstream_;       ///< Identifies the code and values of the filters so far.
    std::string alpha_maker_;    ///< The name of the latest filter whose trial showed that it changes alpha.
    std::optional<Probe> probe_; ///< It does not apply to the filters that an output needs.
    std::ptrdiff_t masks_ahead_; ///< How many filters of the chain that hide areas are still to be added.
    bool planes_possible_;       ///< Once it is `building_`: whether the chain runs on planes.
    bool building_ = false;
    std::vector<std::function<void()>> postponed_;
    bool input_was_read_ = false; ///< By a filter, so that a crop can no longer cut the input itself.
    bool on_branch_ = false;
    bool only_output_ = false;
    int filters_begun_ = 0; ///< Of the request's chain.
    /// The intermediate that a comparison shows on the left, and its format.
    std::optional<std::pair<CarriedPicture, VideoFormat>> original_;
};

Plan plan_as_asked(const Engine& engine, const PlanRequest& request) {
    const Device& device = engine.device();
    return explaining_opencl(device.info().name, [&] {
        for (const Storage storage : {Storage::image, Storage::emulated_image}) {
            if (storage == Storage::image && !device.prefers_images())
                continue;
            Planner planner(engine, request, storage);
            planner.add_outputs();
            for (PlannedRetiming& end : planner.builder().plan().retimings)
                end.live = request.live;
            lay_out_results(planner.builder().plan(), request.chain);
            if (!planner.builder().has_image_beyond(device.info().max_image))
                return std::move(planner.builder()).finish();
        }
        throw UsageError("a kernel needs real images, and those of {} end at {}x{}", device.info().name,
                         device.info().max_image.width, device.info().max_image.height);
    });
}

} // namespace

void Notice::log(std::string_view stream_name) const {
    spdlog::log(warning ? spdlog::level::warn : spdlog::level::info, "{}: {}", stream_name, text);
}

std::shared_ptr<const Plan> make_plan(const Engine& engine, const PlanRequest& request) {
    PlanRequest own = request;
    return std::make_shared<const Plan>(std::ranges::any_of(own.chain, &Filter::needs_time)
                                            ? PlanTimeline::plan_whole(engine, own)
                                            : plan_without_timeline(engine, own));
}

Plan plan_without_timeline(const Engine& engine, PlanRequest& request) try {
    return plan_as_asked(engine, request);
} catch (const LaneBuildError& error) {
    request.vectorise = false;
    Plan plan = plan_as_asked(engine, request);
    const std::string reason = fmt::format("vector code cannot be used, since {}", error.what());
    plan.facts.notices.push_back({.text = reason, .warning = true});
    for (PlanFacts::Step& step : plan.facts.steps)
        if (!step.vectorisation.empty())
            step.vectorisation = "not vectorised: " + reason;
    return plan;
}

PlanBuilder plan_side_input(const Engine& engine, const PlanRequest& request, Layout layout) {
    Planner planner(engine, request, layout.storage);
    if (!request.outputs.empty())
        planner.add_outputs();
    return std::move(planner.builder());
}

} // namespace pixelmill
