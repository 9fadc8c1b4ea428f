#include "filter/plan/chain_planner.hpp"

#include "filter/builtin/fields.hpp"
#include "filter/chain_results.hpp"
#include "filter/comparison.hpp"
#include "filter/plan/filter_errors.hpp"
#include "filter/plan/kernel_filter.hpp"
#include "filter/plan/mosaic.hpp"
#include "filter/plan/short_filter.hpp"
#include "filter/plan/side_by_side.hpp"
#include "filter/plan/timeline.hpp"
#include "filter/shader/shader_setup.hpp"

#include <algorithm>

namespace pixelmill {

ChainPlanner::ChainPlanner(const PlanRequest& request, DeferredBuilder& passes)
    : request_(request), passes_(passes), builder_(passes.builder()),
      ahead_(with_shaders_joined(request.chain)), format_(request.input), probe_(request.probe),
      masks_ahead_(std::ranges::count_if(request.chain, is_mask)) {
    warn_of_extra_layers();
    turn_upright();
    while (!ahead_.empty())
        add_from_chain(take_ahead(ahead_.begin()));
    probe_.reset();
    builder_.plan().facts.output_size = format_.size;
}

void ChainPlanner::continue_from(int intermediate, VideoFormat format) {
    builder_.continue_from(intermediate);
    format_ = std::move(format);
}

void ChainPlanner::warn(std::string text) {
    builder_.plan().facts.notices.push_back({std::move(text), true});
}

void ChainPlanner::warn_of_extra_layers() {
    const ExtraLayers& layers = format_.extra_layers;
    if (layers.second_view)
        warn("leaving out the video's second layer, which holds the second eye or alpha");
    if (layers.dolby_vision)
        warn("leaving out Dolby Vision's data for each frame, so only the base layer remains");
    if (layers.hdr10_plus)
        warn("leaving out HDR10+'s data for each frame, so only HDR10 remains");
}

/// Makes a filter's result the current format, and drops the tags that the filter has made untrue.
void ChainPlanner::apply_format(const Filter& filter, VideoFormat result) {
    const FilterFile& file = filter.file();
    if (file.changes_geometry || (!file.built_in && result.size != format_.size))
        result.spatial = {};
    if (result.spatial != format_.spatial)
        warn(fmt::format("leaving out the 360° and stereo tags, since {} changes the geometry",
                         filter.name()));
    result.original_pixels.reset();
    format_ = std::move(result);
}

void ChainPlanner::turn_upright() {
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

Filter ChainPlanner::take_ahead(Chain::iterator place) {
    Filter filter = *place;
    ahead_.erase(place);
    return filter;
}

void ChainPlanner::deinterlace(const std::string& reason) {
    // A later filter that makes its frames of fields would find none left, so it runs now instead.
    const auto of_fields = std::ranges::find_if(ahead_, joins_fields);
    if (!on_branch_ && of_fields != ahead_.end() &&
        (setup_for(*of_fields).retiming || assumed_field_order(*of_fields) != FieldOrder::progressive)) {
        builder_.plan().facts.notices.push_back({of_fields->name() + " runs earlier, since " + reason});
        return add(take_ahead(of_fields));
    }
    builder_.plan().facts.notices.push_back({"deinterlacing, since " + reason});
    add(Filter::parse("deinterlace"));
}

void ChainPlanner::tone_map(const std::string& reason) {
    builder_.plan().facts.notices.push_back({"tone-mapping HDR to SDR, since " + reason});
    add(Filter::parse("tonemap"));
}

FilterSetup ChainPlanner::setup_for(const Filter& filter) const {
    return with_filter_name(filter, [&] {
        const FilterContext context{format_,
                                    request_.stream_name,
                                    request_.live,
                                    request_.load_subtitles,
                                    masks_ahead_ > 0,
                                    !input_was_read_,
                                    product_of(request_.frame_rate, rate_factor_)};
        return request_.setups ? request_.setups->set_up(
                                     fmt::format("{} {}", filters_begun_, input_was_read_), filter, context)
                               : set_up_filter(filter, context);
    });
}

/// Inserts the deinterlacing or tone mapping that a filter needs, and sets it up for the resulting
/// format.
FilterSetup ChainPlanner::add_prerequisites(const Filter& filter) {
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
void ChainPlanner::add_from_chain(const Filter& filter) {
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

void ChainPlanner::keep_original() {
    if (has_mask(request_.chain))
        builder_.plan().facts.notices.push_back({"the left side shows the picture after the last mask"});
    passes_.start(false);
    original_ = {{builder_.finish_pass(), builder_.plan().retimings.size()}, format_};
    builder_.extend_pass(); // So that a filter that keeps frames has a picture of its own at all times.
    builder_.plan().unfiltered = false;
    input_was_read_ = true;
}

void ChainPlanner::add_comparison(const Filter& filter) {
    VideoFormat both = format_;
    const int right = builder_.finish_pass();
    const auto& [original, format] = original_.value();
    continue_from(original.picture, format);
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
void ChainPlanner::leave_out(FilterSetup& setup) const {
    VideoFormat result = format_;
    result.field_order = setup.result.field_order;
    result.sample_aspect = setup.result.sample_aspect;
    setup = {.values = std::move(setup.values), .result = std::move(result)};
}

/// For a filter that only measures. What is inserted for it, such as tone mapping, does not reach the
/// filters and outputs after it.
void ChainPlanner::add_on_branch(const Filter& filter) {
    const auto picture = std::make_shared<PlanBuilder::Bookmark>();
    passes_.add_work([this, picture] { *picture = builder_.bookmark(); });
    const std::pair before(format_, builder_.plan().unfiltered);
    on_branch_ = true;
    add(filter);
    on_branch_ = false;
    std::tie(format_, builder_.plan().unfiltered) = before;
    passes_.add_work([this, picture] { builder_.return_to(std::move(*picture)); });
}

/// Leaves out the passes that come after the probed step.
void ChainPlanner::apply_probe(FilterSetup& setup) {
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
    if (setup.shows_nans && last.texel != Texel::grey_float) // An image of integers would turn a NaN into 0.
        last.texel = Texel::rgba_float;
}

void ChainPlanner::add(const Filter& filter) {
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
        throw UsageError("{}: a chain can change the rate by a factor of at most {}", filter.name(), most);
    // A filter that changes nothing is left out, since even an empty step would clamp the colours to RGB.
    if (setup.passes.empty() || (file.built_in && filter.name() == "copy")) {
        setup.passes.clear();
        format_ = setup.result;
    } else {
        apply_format(filter, setup.result);
        builder_.plan().unfiltered = false;
        input_was_read_ = true;
        if (!on_branch_ && !setup.suits_planes)
            passes_.rule_out_planes();
    }
    passes_.add_filter(filter, std::move(setup), sizes);
}

} // namespace pixelmill
