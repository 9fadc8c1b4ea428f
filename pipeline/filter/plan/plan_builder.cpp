#include "filter/plan/plan_builder.hpp"

#include "filter/chroma_grid.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

Layout layout_of(const SurfaceSpec& spec) {
    return {spec.texel, spec.storage, spec.margin, spec.planes};
}

} // namespace

PlanBuilder::PlanBuilder(const Engine& engine, const VideoFormat& input, Storage storage,
                         ChromaResampling chroma)
    : engine_(engine), working_layout_{input.pixels.depth > 8 || input.colour.hdr() ? Texel::rgba16
                                                                                    : Texel::rgba8,
                                       storage},
      chroma_(chroma), plan_{.input = input} {
    input_.planes = input;
    crop_input({.size = input.size});
}

void PlanBuilder::crop_input(const CropView& part) {
    plan_.crop = {plan_.crop.left + part.left, plan_.crop.top + part.top, part.size};
    input_.size = input_.planes.value().size = part.size;
    continue_from(input_frame);
}

int PlanBuilder::add_intermediate(Size size, Layout layout) {
    intermediates_.push_back({size, layout.texel, layout.storage, layout.margin, layout.planes});
    return static_cast<int>(intermediates_.size()) - 1;
}

int PlanBuilder::store(Layout layout) {
    // A pass reads planes of any layout.
    if (!stored_ || (layout.planes ? !spec(*stored_).planes : layout_of(spec(*stored_)) != layout))
        store_in(add_intermediate(size_, layout));
    return *stored_;
}

void PlanBuilder::store_in(int intermediate) {
    if (const SurfaceSpec target = spec(intermediate); target.planes)
        open_plane_pass().store({intermediate}, target);
    else
        open_pass().store({intermediate}, target);
    stored_ = intermediate;
}

int PlanBuilder::store_with_history(Layout layout) {
    // An intermediate that has a history already starts it with an earlier filter's input, and not with this
    // picture. So another one is needed, as it is for the input frame, which is gone by the next step.
    if (stored_ && (with_history_.contains(*stored_) || stored_ == input_frame))
        store_in(add_intermediate(size_, layout));
    const int intermediate = store(layout);
    initialise_history(intermediate);
    return intermediate;
}

int PlanBuilder::add_feedback(Layout layout) {
    const int intermediate = add_intermediate(size_, layout);
    initialise_history(intermediate);
    return intermediate;
}

void PlanBuilder::initialise_history(int intermediate) {
    const auto with_store = [&](const auto& open, auto pass) {
        if (open)
            pass = *open;
        else
            pass.load({*stored_}, spec(*stored_));
        pass.store({intermediate, -1}, spec(intermediate));
        return pass;
    };
    if (spec(intermediate).planes) {
        emit(with_store(open_planes_, PlanePass(plane_format())).build(engine_.device())).first_frame_only =
            true;
    } else {
        close_plane_pass();
        emit(with_store(open_, LanePass(size_, chroma_))).first_frame_only = true;
    }
    with_history_.insert(intermediate);
}

int PlanBuilder::convert(int intermediate, Layout layout) {
    const SurfaceSpec from = spec(intermediate);
    if (layout_of(from) == layout)
        return intermediate;
    const int converted = add_intermediate(from.size, layout);
    LanePass pass(from.size, chroma_);
    pass.load({intermediate}, from);
    if (layout.texel == Texel::rgba8 || layout.texel == Texel::rgba16)
        pass.shade("p = clamped(p);");
    pass.store({converted}, spec(converted));
    emit(pass);
    return converted;
}

int PlanBuilder::add_side_input(std::shared_ptr<SideInput> source, PlanBuilder conversion) {
    const int first = static_cast<int>(intermediates_.size());
    std::ranges::copy(conversion.intermediates_, std::back_inserter(intermediates_));
    for (Pass& pass : conversion.plan_.passes) {
        pass.side_input = plan_.facts.side_inputs.size();
        pass.delay = plan_.delay;
        for (Binding& binding : pass.bindings)
            if (auto* picture = std::get_if<PictureRef>(&binding))
                picture->intermediate += first;
        plan_.passes.push_back(std::move(pass));
    }
    plan_.facts.side_inputs.push_back({std::move(source), conversion.plan_.input, plan_.delay});
    return first;
}

LanePass& PlanBuilder::open_pass() {
    close_plane_pass();
    if (!open_)
        open_.emplace(size_, chroma_).load({*stored_}, spec(*stored_));
    return *open_;
}

LanePass& PlanBuilder::extend_pass() {
    LanePass& pass = open_pass();
    stored_.reset();
    return pass;
}

int PlanBuilder::finish_pass(Layout layout) {
    const int intermediate = store(layout);
    if (open_)
        emit(*std::exchange(open_, std::nullopt));
    close_plane_pass();
    return intermediate;
}

int PlanBuilder::finish_pass() {
    if (!on_planes())
        return finish_pass(working_layout_);
    if (stored_ == input_frame)
        extend_plane_pass();
    return finish_pass(plane_layout());
}

const VideoFormat& PlanBuilder::plane_format() const {
    return open_planes_ ? open_planes_->format() : spec(*stored_).planes.value();
}

bool PlanBuilder::has_planes() const {
    return has_workable_planes(input_.planes.value()) && !open_ && (open_planes_ || spec(*stored_).planes);
}

PlanePass& PlanBuilder::open_plane_pass() {
    if (!open_planes_)
        open_planes_.emplace(plane_format()).load({*stored_}, spec(*stored_));
    return *open_planes_;
}

void PlanBuilder::close_plane_pass() {
    if (!open_planes_)
        return;
    store(plane_layout());
    emit(std::exchange(open_planes_, std::nullopt)->build(engine_.device()));
}

PlanePass& PlanBuilder::extend_plane_pass() {
    PlanePass& pass = open_plane_pass();
    stored_.reset();
    return pass;
}

PlanePass& PlanBuilder::begin_plane_pass(const VideoFormat& format) {
    size_ = format.size;
    stored_.reset();
    return open_planes_.emplace(format);
}

LanePass& PlanBuilder::begin_pass(Size size) {
    size_ = size;
    stored_.reset();
    return open_.emplace(size, chroma_);
}

void PlanBuilder::add_pass(Pass pass, int result) {
    emit(std::move(pass));
    continue_from(result);
}

void PlanBuilder::continue_from(int intermediate) {
    size_ = spec(intermediate).size;
    stored_ = intermediate;
}

void PlanBuilder::add_delay() {
    finish_pass(layout_of(spec(*stored_)));
    ++plan_.delay;
}

void PlanBuilder::add_retiming(Retiming retiming) {
    PlanFacts& facts = plan_.facts;
    facts.earlier_frames += retiming.earlier_frames;
    facts.later_frames += retiming.later_frames;
    facts.recursions += retiming.recursive ? 1 : 0;
    facts.retimed = true;
    facts.rate_factor = product_of(facts.rate_factor, retiming.rate);
    PlannedRetiming& end = plan_.retimings.emplace_back(
        PlannedRetiming{.retiming = std::move(retiming), .delay = plan_.delay++, .picture = stored_.value()});
    for (std::size_t i = 0; i < plan_.buffers.size(); ++i)
        if (plan_.buffers[i].for_retiming && plan_.buffers[i].delay == end.delay)
            end.measurements = i;
}

void PlanBuilder::write_output(const VideoFormat& format) {
    const std::size_t number = plan_.outputs.size();
    plan_.outputs.push_back(format);
    if (on_planes() && planes_suit(plane_format(), format) && format.size == size_ &&
        ChromaGrid(format) == ChromaGrid(plane_format())) {
        open_plane_pass().write_frame(number, format);
        emit(std::exchange(open_planes_, std::nullopt)->build(engine_.device()));
        return;
    }
    if (open_pass().would_repeat_filters(format))
        finish_pass(working_layout_);
    open_pass().write_frame(number, format);
    emit(*std::exchange(open_, std::nullopt));
}

PlanBuilder::Bookmark PlanBuilder::bookmark() {
    close_plane_pass();
    if (open_ && !open_->only_reads())
        finish_pass(stored_ ? layout_of(spec(*stored_)) : working_layout_);
    return {size_, open_, stored_, plan_.delay};
}

void PlanBuilder::return_to(Bookmark picture) {
    size_ = picture.size;
    open_ = std::move(picture.open);
    open_planes_.reset();
    stored_ = picture.stored;
    if (picture.delay == plan_.delay)
        return;
    // Later passes run behind the input, so the picture must be stored for them.
    const int delay = std::exchange(plan_.delay, picture.delay);
    if (!stored_ || stored_ == input_frame)
        finish_pass();
    plan_.delay = delay;
    plan_.unfiltered = false;
}

LanePass PlanBuilder::fork() {
    Bookmark picture = bookmark();
    LanePass pass = open_pass();
    return_to(std::move(picture));
    return pass;
}

Pass& PlanBuilder::emit(const LanePass& pass) {
    return emit(pass.build(engine_.device(), working_layout_.storage));
}

Pass& PlanBuilder::emit(Pass pass) {
    pass.delay = plan_.delay;
    return plan_.passes.emplace_back(std::move(pass));
}

bool PlanBuilder::has_image_beyond(Size limit) const {
    return std::ranges::any_of(intermediates_, [&](const SurfaceSpec& intermediate) {
        return intermediate.storage == Storage::image &&
               (intermediate.size.width > limit.width || intermediate.size.height > limit.height);
    });
}

Plan PlanBuilder::finish() && {
    assign_surfaces(plan_, intermediates_);
    return std::move(plan_);
}

} // namespace pixelmill
