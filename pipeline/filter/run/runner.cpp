#include "filter/run/runner.hpp"

#include "compute/slot_ring.hpp"
#include "filter/plan/plan.hpp"
#include "filter/plan/timeline.hpp"
#include "filter/run/buffer_set.hpp"
#include "filter/run/retiming_queue.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace pixelmill {
namespace {

template <typename... Cases>
struct Overloaded : Cases... {
    using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

bool keep_same_frames(const Plan& one, const Plan& other) {
    return one.input == other.input && one.history_key == other.history_key && one.delay == other.delay &&
           one.retimings.size() == other.retimings.size();
}

} // namespace

struct PlanRunner::Launch {
    cl::Kernel kernel;
    bool has_constants = false; ///< A kernel keeps its arguments from one launch to the next.
    std::map<cl_uint, std::pair<Bytes, cl::Buffer>> arrays; ///< The latest value of each per-frame array.

    void set_array(const cl::Context& context, cl_uint index, Bytes bytes) {
        auto& [contents, buffer] = arrays[index];
        bytes.resize(std::max<std::size_t>(bytes.size(), 1));
        if (bytes != contents) {
            // A new buffer, because earlier frames may still be reading the old one.
            contents = std::move(bytes);
            buffer = {context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, contents.size(), contents.data()};
        }
        kernel.setArg(index, buffer);
    }
};

PlanRunner::PlanRunner(const Engine& engine)
    : device_(engine.device()),
      ring_(explaining_opencl(device_.info().name, [&] { return std::make_unique<SlotRing>(device_); })),
      buffers_(std::make_unique<BufferSet>(device_)) {}

PlanRunner::~PlanRunner() = default;

std::vector<FrameFuture> PlanRunner::use(std::shared_ptr<const Plan> plan, LookAhead look_ahead) {
    const bool continues = chosen_ && keep_same_frames(*chosen_, *plan) &&
                           (plan->delay == 0 || chosen_->facts.side_inputs == plan->facts.side_inputs);
    std::vector<FrameFuture> drained =
        continues || !plan_ ? std::vector<FrameFuture>() : finish_held_frames(look_ahead);
    if (!plan->timeline)
        load(plan);
    if (!plan->timeline && !continues)
        start_stages();
    chosen_ = std::move(plan);
    return drained;
}

std::vector<FrameFuture> PlanRunner::cut_before(const Frame& frame) {
    using Cut = PlanTimeline::Cut;
    const Time time = frame.properties.since_first_frame();
    const Time before = std::exchange(latest_time_, time).value_or(time);
    const Cut cut = chosen_->timeline && plan_ ? chosen_->timeline->cut_between(before, time) : Cut::nothing;
    if (cut == Cut::nothing)
        return {};
    return cut == Cut::frames ? finish_held_frames(LookAhead::finish) : drain();
}

void PlanRunner::follow_timeline(Stage& stage, const HeldFrame* entering) {
    if (!chosen_->timeline)
        return;
    const auto time_in_stage = [&](int delay) {
        const std::int64_t frame =
            std::clamp<std::int64_t>(stage.frame_at(delay), stage.frames - std::ssize(stage.held_back),
                                     entering ? stage.frames : stage.frames - 1);
        return (frame == stage.frames ? *entering : stage.held(frame)).properties.since_first_frame();
    };
    if (stage.number == 0)
        times_[0] = time_in_stage(0);
    // The filters of other stages do not run in this step, and keep their values.
    std::shared_ptr<const Plan> plan = chosen_->timeline->plan_for([&](int delay) {
        Time& time = times_.try_emplace(delay, times_.at(0)).first->second;
        return time = stage.has(delay) ? time_in_stage(delay) : time;
    });
    if (plan == plan_)
        return;
    if (!keep_same_frames(*plan_, *plan)) {
        if (plan_->delay > 0 || plan->delay > 0)
            throw UsageError(
                "a filter's from=, to= or keyframes change the frames that another one holds back");
        stage.steps = stage.frames = 0;
    }
    load(std::move(plan));
}

void PlanRunner::load(std::shared_ptr<const Plan> plan) {
    std::vector<Launch> launches;
    std::vector<Surface> surfaces;
    explaining_opencl(device_.info().name, [&] {
        for (const Pass& pass : plan->passes)
            launches.push_back({cl::Kernel(pass.program->handle, pass.kernel.c_str())});
        for (const SurfaceSpec& spec : plan->surfaces) {
            const std::size_t i = surfaces.size();
            const bool reusable = i < surfaces_.size() && surfaces_[i].spec() == spec;
            surfaces.push_back(reusable ? surfaces_[i] : Surface(device_, spec));
        }
        buffers_->use(plan);
    });
    plan_ = std::move(plan);
    launches_ = std::move(launches);
    surfaces_ = std::move(surfaces);
    converted_.assign(plan_->facts.side_inputs.size(), std::nullopt);
}

void PlanRunner::start_stages() {
    times_.clear();
    stages_.assign(1, {.last_delay = plan_->delay});
    for (const PlannedRetiming& end : plan_->retimings) {
        stages_.back().last_delay = end.delay;
        stages_.back().exit = std::make_shared<RetimingQueue>(end);
        stages_.push_back(
            {.number = stages_.size(), .first_delay = end.delay + 1, .last_delay = plan_->delay});
    }
}

FrameFuture PlanRunner::submit(const Frame& frame) {
    std::vector<Frame> side_frames;
    for (const PlannedSideInput& side : chosen_->facts.side_inputs)
        if (side_frames.emplace_back(side.source->frame_at(frame.properties.time, {})).format != side.format)
            throw Error("the format of a filter's video changes at {:.2f} s",
                        to_seconds(frame.properties.time));
    return submit(frame, std::move(side_frames));
}

FrameFuture PlanRunner::submit(const Frame& frame, std::vector<Frame> side_frames) {
    if (!cut_before(frame).empty())
        throw std::logic_error("PlanRunner::cut_before must be called before submit");
    HeldFrame entering{
        .properties = frame.properties, .side_data = frame.side_data, .side_frames = std::move(side_frames)};
    if (chosen_->timeline && times_.empty()) { // The filters that act decide which stages there are.
        load(
            chosen_->timeline->plan_for([&](int /*delay*/) { return frame.properties.since_first_frame(); }));
        start_stages();
    }
    follow_timeline(stages_.front(), &entering);
    Frame input = plan_->crop.of(frame);
    FrameFuture pending = explaining_opencl(
        device_.info().name, [&] { return step(stages_.front(), std::move(entering), &input); });
    if (plan_->hands_on_input) {
        input.format = plan_->outputs.front();
        if (input.format != plan_->input)
            input.original.reset();
        pending.handed_on_ = std::move(input);
    }
    return pending;
}

std::vector<FrameFuture> PlanRunner::drain(LookAhead look_ahead) {
    std::vector<FrameFuture> pending = plan_ ? finish_held_frames(look_ahead) : std::vector<FrameFuture>();
    buffers_->forget_state();
    return pending;
}

std::vector<FrameFuture> PlanRunner::finish_held_frames(LookAhead look_ahead) {
    std::vector<FrameFuture> pending;
    const auto finish = [&](Stage& stage) {
        while (!stage.held_back.empty())
            pending.push_back(step(stage, std::nullopt));
        if (stage.exit)
            for (HeldFrame& frame : stage.exit->finish())
                pending.push_back(step(stages_[stage.number + 1], std::move(frame)));
    };
    if (look_ahead == LookAhead::finish || plan_->retimings.empty())
        explaining_opencl(device_.info().name, [&] { std::ranges::for_each(stages_, finish); });
    start_stages();
    return pending;
}

FrameFuture PlanRunner::step(Stage& stage, std::optional<HeldFrame> entering, const Frame* input) {
    if (!input) // `submit` has done so already.
        follow_timeline(stage, entering ? &*entering : nullptr);
    if (plan_->passes.empty() && plan_->result_bytes == 0 && plan_->retimings.empty()) {
        FrameFuture finished(plan_, std::make_unique<InFlightFrame>());
        finished.leaving_ = std::move(entering);
        return finished;
    }

    if (entering) {
        entering->result_blocks.push_back(buffers_->make_block());
        entering->numbers.push_back(stage.frames);
        stage.held_back.push_back(std::move(*entering));
        ++stage.frames;
    }
    // The main input, and then the side inputs.
    std::vector<std::optional<Frame>> frames{input ? std::optional(*input) : std::nullopt};
    for (std::size_t i = 0; i < converted_.size(); ++i)
        frames.push_back(due_side_frame(stage, i));
    FrameFuture pending(plan_, ring_->begin(std::move(frames)));
    try {
        device_.enqueue([&] { enqueue_step(stage, input, pending); });
    } catch (const Error&) {
        ring_->queue().finish(); // The step's earlier passes have no event to wait for, and use its frames.
        throw;
    }
    if (stage.exit && pending.leaving_)
        pass_on(stage, pending);
    return pending;
}

void PlanRunner::pass_on(Stage& stage, FrameFuture& pending) {
    const auto position = plan_->retimings[stage.number].measurements;
    for (HeldFrame& frame : stage.exit->push(std::exchange(pending.leaving_, std::nullopt).value(),
                                             position ? &plan_->buffers[*position] : nullptr,
                                             pending.in_flight_->kernels.back()))
        pending.later_steps_.push_back(step(stages_[stage.number + 1], std::move(frame)));
}

std::optional<Frame> PlanRunner::due_side_frame(const Stage& stage, std::size_t input) {
    const int delay = plan_->facts.side_inputs[input].delay;
    const std::int64_t frame = stage.frame_at(delay);
    if (frame < 0 || frame >= stage.frames || !stage.has(delay)) // No stage has it if no output needs it.
        return std::nullopt;
    // A plan from the timeline lacks the side inputs of the filters that do not act.
    const PlannedSideInput& own = plan_->facts.side_inputs[input];
    const std::vector<PlannedSideInput>& all = chosen_->facts.side_inputs;
    std::size_t fetched = input;
    for (std::size_t i = 0; plan_ != chosen_ && i < all.size(); ++i)
        fetched = all[i].source == own.source ? i : fetched;
    // Keeping the converted frame keeps its memory from being reused, so its address identifies it.
    const Frame& wanted = stage.held(frame).side_frames[fetched];
    std::optional<Frame>& converted = converted_[input];
    if (converted && converted->planes[0].data == wanted.planes[0].data)
        return std::nullopt;
    return converted = wanted;
}

void PlanRunner::enqueue_step(Stage& stage, const Frame* input, FrameFuture& pending) {
    InFlightFrame& in_flight = *pending.in_flight_;
    const std::vector<DevicePlanes> inputs = ring_->upload(in_flight);

    const bool one_comes_out = stage.frame_at(stage.last_delay) >= 0;
    const bool writes_outputs = one_comes_out && !stage.exit && !plan_->hands_on_input;
    std::vector<DevicePlanes> outputs;
    for (std::size_t i = 0; writes_outputs && i < plan_->outputs.size(); ++i) {
        outputs.push_back(ring_->add_output(in_flight, plan_->outputs[i]));
        if (input && plan_->unfiltered && plan_->outputs[i] == plan_->input)
            in_flight.outputs.back().original = input->original;
    }

    buffers_->enqueue_zeroing(ring_->queue(), stage.number);
    for (std::size_t number = 0; number < plan_->passes.size(); ++number) {
        const Pass& pass = plan_->passes[number];
        if (!stage.has(pass.delay))
            continue;
        const std::int64_t frame = stage.frame_at(pass.delay);
        if (pass.side_input && in_flight.inputs[1 + *pass.side_input]) {
            set_arguments(number, frame, {}, &inputs[1 + *pass.side_input], outputs);
        } else if (pass.once && !launches_[number].has_constants) {
            set_arguments(number, frame, {}, nullptr, outputs);
        } else if (!pass.side_input && !pass.once && frame >= 0 &&
                   frame < (pass.first_frame_only ? 1 : stage.frames)) {
            const HeldFrame& held = stage.held(frame);
            set_arguments(number, frame, {held.properties, held.side_data.boxes, held.decision},
                          input ? &inputs.front() : nullptr, outputs);
        } else {
            continue;
        }
        enqueue(number, frame, pending);
    }
    enqueue_reading_results(stage, in_flight);
    if (in_flight.kernels.empty()) // If only results are wanted, the last stage may have no passes.
        ring_->queue().enqueueMarkerWithWaitList(nullptr, &in_flight.kernels.emplace_back());
    ring_->end(in_flight);

    ++stage.steps;
    if (!one_comes_out)
        return;
    HeldFrame& leaving = pending.leaving_.emplace(std::move(stage.held_back.front()));
    stage.held_back.pop_front();
    for (std::size_t i = 0; i < leaving.side_frames.size(); ++i)
        if (!stage.exit || (plan_ == chosen_ && stage.has(plan_->facts.side_inputs[i].delay)))
            leaving.side_frames[i] = {};
}

void PlanRunner::set_arguments(std::size_t pass, std::int64_t frame, const FrameContext& context,
                               const DevicePlanes* input, const std::vector<DevicePlanes>& outputs) {
    Launch& launch = launches_[pass];
    cl::Kernel& kernel = launch.kernel;
    cl_uint index = 0;
    const bool first_launch = !std::exchange(launch.has_constants, true);
    const auto set_constant = [&](const auto&... value) {
        if (first_launch)
            kernel.setArg(index, value...);
        ++index;
    };
    const Overloaded set{[&](const Bytes& bytes) { set_constant(bytes.size(), bytes.data()); },
                         [&](const cl::Memory& memory) { set_constant(memory); },
                         [&](const cl::Sampler& sampler) { set_constant(sampler); },
                         [&](const LocalMemory& memory) { set_constant(cl::Local(memory.bytes)); },
                         [&](const PerFrame& value) {
                             if (Bytes bytes = value.bytes(context); value.in_buffer)
                                 launch.set_array(device_.context(), index++, std::move(bytes));
                             else
                                 kernel.setArg(index++, bytes.size(), bytes.data());
                         },
                         [&](const BufferRef& buffer) { set_constant((*buffers_)[buffer]); },
                         [&](const PictureRef& picture) {
                             kernel.setArg(index++, surface(plan_->passes[pass], picture, frame).memory());
                         },
                         [&](const PlanesRef& which) {
                             const DevicePlanes& planes = which.output ? outputs[*which.output] : *input;
                             for (const cl::Buffer& buffer : planes.buffers)
                                 kernel.setArg(index++, buffer);
                             kernel.setArg(index++, planes.offsets);
                             kernel.setArg(index++, planes.strides);
                         }};
    for (const Binding& binding : plan_->passes[pass].bindings)
        std::visit(set, binding);
}

void PlanRunner::enqueue(std::size_t number, std::int64_t frame, FrameFuture& pending) {
    const Pass& pass = plan_->passes[number];
    const cl::CommandQueue& queue = ring_->queue();
    std::vector<cl::Event>& events = pending.in_flight_->kernels;
    const bool timed = pending.in_flight_->timed_frames > 0;
    const auto event_if = [&](bool wanted) { return wanted ? &events.emplace_back() : nullptr; };
    if (pass.start_from)
        surface(pass, *pass.target, frame)
            .copy_from(queue, surface(pass, *pass.start_from, frame), event_if(timed));
    else if (pass.target)
        surface(pass, *pass.target, frame).clear(queue, plan_->clear_level, event_if(timed));

    // Each event takes time to make, and the ring needs only that of a step's last command.
    const bool may_be_last =
        plan_->delay > 0 || (number + 1 == plan_->passes.size() && plan_->result_bytes == 0);
    const std::vector<cl::Event> prerequisites = ring_->take_prerequisites();
    queue.enqueueNDRangeKernel(launches_[number].kernel, cl::NullRange, pass.global, pass.local,
                               &prerequisites, event_if(timed || may_be_last));
    if (timed)
        pending.timed_passes_.resize(events.size(), number);
}

void PlanRunner::enqueue_reading_results(const Stage& stage, InFlightFrame& in_flight) {
    for (int delay = stage.first_delay; delay <= stage.last_delay; ++delay) {
        const std::int64_t frame = stage.frame_at(delay);
        if (frame < 0 || frame >= stage.frames)
            continue;
        const Frame& block = stage.held(frame).result_blocks.back();
        if (const auto read = buffers_->enqueue_reading(ring_->queue(), delay, block)) {
            in_flight.kernels.push_back(*read);
            in_flight.result_blocks.push_back(block);
        }
    }
}

const Surface& PlanRunner::surface(const Pass& pass, const PictureRef& picture, std::int64_t frame) const {
    const Stage& stage = stages_[plan_->stage_of(pass.delay)];
    const bool retimed =
        stage.number > 0 && picture.intermediate == plan_->retimings[stage.number - 1].picture;
    std::int64_t wanted =
        std::min(frame + picture.frame, stage.frames - 1); // The last frame is its own next.
    if (retimed)
        wanted = stage.held(frame).sources.at(picture.choice);
    else if (plan_->carried && picture.intermediate == plan_->carried->picture)
        wanted = stage.held(frame).numbers.at(plan_->carried->stage);
    const std::vector<int>& rotation = plan_->surfaces_of[picture.intermediate];
    return surfaces_[rotation[(wanted + std::ssize(rotation)) % std::ssize(rotation)]];
}

std::vector<Frame> apply(const Engine& engine, const PlanRequest& request, const std::vector<Frame>& frames) {
    PlanRunner runner(engine);
    runner.use(make_plan(engine, request));
    std::vector<Frame> results;
    const auto collect = [&](std::vector<FrameFuture> futures) {
        for (FrameFuture& pending : futures)
            std::ranges::move(pending.wait(), std::back_inserter(results));
    };
    for (const Frame& frame : frames) {
        collect(runner.cut_before(frame));
        std::ranges::move(runner.submit(frame).wait(), std::back_inserter(results));
    }
    collect(runner.drain());
    return results;
}

} // namespace pixelmill
