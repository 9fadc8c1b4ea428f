#include "filter/plan/deferred_builder.hpp"

#include "filter/plan/filter_errors.hpp"
#include "filter/plan/kernel_filter.hpp"
#include "filter/plan/mosaic.hpp"
#include "filter/plan/named_buffers.hpp"
#include "filter/plan/shader_filter.hpp"
#include "filter/plan/short_filter.hpp"

namespace pixelmill {
namespace {

/// A chain with a mask keeps chroma in blocks. Interpolating it would spread the colour of hidden pixels to
/// their neighbours before the mask is applied.
ChromaResampling chroma_resampling(const PlanRequest& request) {
    return request.input.pixels.subsampled() && has_mask(request.chain) ? ChromaResampling::in_blocks
                                                                        : ChromaResampling::interpolated;
}

} // namespace

DeferredBuilder::DeferredBuilder(const Engine& engine, const PlanRequest& request, Storage storage)
    : request_(request), builder_(engine, request.input, storage, chroma_resampling(request)),
      planes_possible_(request.may_use_planes() && has_workable_planes(request.input)) {
    builder_.plan().clear_level = request.clear_level;
    builder_.open_side_input = request.open_side_input
                                   ? request.open_side_input
                                   : stand_in_opener(std::bind_front(&Engine::load_picture, &engine));
}

void DeferredBuilder::add_filter(const Filter& filter, FilterSetup setup, const Sizes& sizes) {
    if (!request_.may_use_planes())
        setup.passes_from_planes.clear();
    add_work([this, filter, setup = std::move(setup), sizes] { build_filter(filter, setup, sizes); });
}

void DeferredBuilder::add_work(std::function<void()> work) {
    postponed_.push_back(std::move(work));
    if (started_ || !planes_possible_)
        start(false);
}

void DeferredBuilder::start(bool planes_wanted) {
    if (!std::exchange(started_, true))
        builder_.allow_planes(planes_possible_ = planes_possible_ && planes_wanted);
    for (const auto& work : std::exchange(postponed_, {}))
        work();
}

void DeferredBuilder::end_pass_unless_fusing() {
    if (!request_.fuse)
        builder_.finish_pass();
}

void DeferredBuilder::build_filter(const Filter& filter, const FilterSetup& setup, const Sizes& sizes) {
    const FilterFile& file = filter.file();
    // The earlier frames and the state that a filter keeps stay valid when its own values change, but not
    // when anything before it changes, such as a mask. If the filter itself hides areas, its values are
    // part of the key too, since its earlier frames may show what it now hides. So are those that a
    // Retiming holds.
    for (const Filter& part : filter.row())
        upstream_ += fmt::format("\n{:x}{}", std::hash<std::string>()(part.file().source.code),
                                 file.hides_areas || file.shader || setup.retiming ? part.text() : "");
    with_filter_name(
        filter, [&] { add_named_buffers(builder_.plan(), filter.at_sizes(sizes), setup, sizes, upstream_); });
    const PlanFacts& facts = builder_.plan().facts;
    const auto history_count = [&] { return facts.earlier_frames + facts.later_frames + facts.recursions; };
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

void DeferredBuilder::note_timed_filter(const Filter& filter, const FilterSetup& setup, int own_delay,
                                        bool keeps_frames) {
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

} // namespace pixelmill
