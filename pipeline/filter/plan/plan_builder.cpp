#include "filter/plan/plan_builder.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

Layout layout_of(const SurfaceSpec& spec) {
    return {spec.texel, spec.storage};
}

} // namespace

PlanBuilder::PlanBuilder(const Engine& engine, const VideoFormat& input, Storage storage,
                         ChromaResampling chroma)
    : engine_(engine), working_{input.pixels.depth > 8 || input.colour.hdr() ? Texel::rgba16 : Texel::rgba8,
                                storage},
      chroma_(chroma), plan_{.input = input} {
    read_input();
}

void PlanBuilder::read_input() {
    begin(plan_.input.size).read_frame(plan_.input);
}

int PlanBuilder::add_track(Size size, Layout layout) {
    tracks_.push_back({size, layout.texel, layout.storage});
    return static_cast<int>(tracks_.size()) - 1;
}

int PlanBuilder::keep(Layout layout) {
    if (!kept_ || layout_of(spec(*kept_)) != layout)
        keep_in(add_track(size_, layout));
    return *kept_;
}

void PlanBuilder::keep_in(int track) {
    open().store({track}, spec(track));
    kept_ = track;
}

int PlanBuilder::remember(Layout layout) {
    // A primed track starts with an earlier filter's input, not with this picture.
    if (kept_ && primed_.contains(*kept_))
        change();
    const int track = keep(layout);
    prime(track);
    return track;
}

int PlanBuilder::add_primed_track(Layout layout) {
    const int track = add_track(size_, layout);
    prime(track);
    return track;
}

void PlanBuilder::prime(int track) {
    LanePass pass = open_.value_or(LanePass(size_, chroma_));
    if (!open_)
        pass.load({*kept_}, spec(*kept_));
    pass.store({track, -1}, spec(track));
    emit(pass, true);
    primed_.insert(track);
}

int PlanBuilder::convert(int track, Layout layout) {
    const SurfaceSpec from = spec(track);
    if (layout_of(from) == layout)
        return track;
    const int converted = add_track(from.size, layout);
    LanePass pass(from.size, chroma_);
    pass.load({track}, from);
    if (layout.texel == Texel::rgba8 || layout.texel == Texel::rgba16)
        pass.shade("p = clamped(p);");
    pass.store({converted}, spec(converted));
    emit(pass);
    return converted;
}

LanePass& PlanBuilder::open() {
    if (!open_)
        open_.emplace(size_, chroma_).load({*kept_}, spec(*kept_));
    return *open_;
}

LanePass& PlanBuilder::change() {
    LanePass& pass = open();
    kept_.reset();
    return pass;
}

int PlanBuilder::settle(Layout layout) {
    const int track = keep(layout);
    if (open_)
        emit(*std::exchange(open_, std::nullopt));
    return track;
}

LanePass& PlanBuilder::begin(Size size) {
    size_ = size;
    kept_.reset();
    return open_.emplace(size, chroma_);
}

void PlanBuilder::add(Pass pass, int track) {
    pass.delay = plan_.delay;
    plan_.passes.push_back(std::move(pass));
    resume(track);
}

void PlanBuilder::resume(int track) {
    size_ = spec(track).size;
    kept_ = track;
}

void PlanBuilder::fall_behind() {
    settle(layout_of(spec(*kept_)));
    ++plan_.delay;
}

void PlanBuilder::write(const VideoFormat& format) {
    if (open().would_repeat_filters(format))
        settle(working_);
    open().write_frame(plan_.outputs.size(), format);
    plan_.outputs.push_back(format);
    emit(*std::exchange(open_, std::nullopt));
}

void PlanBuilder::emit(const LanePass& pass, bool primes) {
    Pass& built = plan_.passes.emplace_back(pass.build(engine_.device(), working_.storage));
    built.delay = plan_.delay;
    built.primes = primes;
}

bool PlanBuilder::has_image_beyond(Size limit) const {
    return std::ranges::any_of(tracks_, [&](const SurfaceSpec& track) {
        return track.storage == Storage::image &&
               (track.size.width > limit.width || track.size.height > limit.height);
    });
}

Plan PlanBuilder::finish() && {
    assign_surfaces(plan_, tracks_);
    return std::move(plan_);
}

} // namespace pixelmill
