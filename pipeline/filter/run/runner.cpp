#include "filter/run/runner.hpp"

#include "compute/slot_ring.hpp"
#include "filter/plan/plan.hpp"
#include "filter/run/buffer_set.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

template <typename... Cases>
struct Overloaded : Cases... {
    using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

} // namespace

FrameFuture::FrameFuture(std::shared_ptr<const Plan> plan, std::unique_ptr<InFlightFrame> in_flight)
    : plan_(std::move(plan)), in_flight_(std::move(in_flight)) {}
FrameFuture::FrameFuture(FrameFuture&& other) noexcept = default;
FrameFuture& FrameFuture::operator=(FrameFuture&& other) noexcept = default;
FrameFuture::~FrameFuture() = default;

std::vector<Frame> FrameFuture::wait() {
    explaining_opencl("filtering", [&] { in_flight_->wait(); });
    in_flight_->inputs.clear();
    std::vector<Frame> frames;
    if (!leaving_)
        return frames;
    // What another stream has measured is not handed on, since this chain may hide what that was about.
    leaving_->side_data.results =
        leaving_->properties.placeholder ? Results() : results_in(*plan_, leaving_->result_block);
    leaving_->side_data.boxes.reset(); // They were for this chain's picture.
    for (const std::optional<std::size_t> output : plan_->output_order) {
        Frame& frame = frames.emplace_back(!output      ? Frame()
                                           : handed_on_ ? *handed_on_
                                                        : in_flight_->outputs[*output]);
        frame.properties = leaving_->properties;
        frame.side_data = leaving_->side_data;
    }
    return frames;
}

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

std::vector<FrameFuture> PlanRunner::use(std::shared_ptr<const Plan> plan) {
    const bool continues = plan_ && plan_->input == plan->input && plan_->history_key == plan->history_key &&
                           plan_->delay == plan->delay &&
                           (plan->delay == 0 || plan_->facts.side_inputs == plan->facts.side_inputs);
    std::vector<FrameFuture> drained = continues ? std::vector<FrameFuture>() : finish_held_frames();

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
    return drained;
}

FrameFuture PlanRunner::submit(const Frame& frame) {
    std::vector<Frame> side_frames;
    for (const PlannedSideInput& side : plan_->facts.side_inputs)
        if (side_frames.emplace_back(side.source->frame_at(frame.properties.time, {})).format != side.format)
            throw Error("the format of a filter's video changes at {:.2f} s",
                        to_seconds(frame.properties.time));
    return submit(frame, std::move(side_frames));
}

FrameFuture PlanRunner::submit(const Frame& frame, std::vector<Frame> side_frames) {
    Frame input = plan_->crop.of(frame);
    FrameFuture pending =
        explaining_opencl(device_.info().name, [&] { return step(&input, std::move(side_frames)); });
    if (plan_->hands_on_input) {
        input.format = plan_->outputs.front();
        if (input.format != plan_->input)
            input.original.reset();
        pending.handed_on_ = std::move(input);
    }
    return pending;
}

std::vector<FrameFuture> PlanRunner::drain() {
    std::vector<FrameFuture> pending = finish_held_frames();
    buffers_->forget_state();
    return pending;
}

std::vector<FrameFuture> PlanRunner::finish_held_frames() {
    std::vector<FrameFuture> pending;
    while (!held_back_.empty())
        pending.push_back(explaining_opencl(device_.info().name, [&] { return step(nullptr); }));
    steps_ = frames_ = 0;
    return pending;
}

FrameFuture PlanRunner::step(const Frame* input, std::vector<Frame> side_frames) {
    if (plan_->passes.empty() && plan_->result_bytes == 0) {
        FrameFuture finished(plan_, std::make_unique<InFlightFrame>());
        if (input)
            finished.leaving_ = {input->properties, input->side_data};
        return finished;
    }

    if (input) {
        held_back_.push_back(
            {input->properties, input->side_data, buffers_->make_block(), std::move(side_frames)});
        ++frames_;
    }
    // The main input, and then the side inputs.
    std::vector<std::optional<Frame>> frames{input ? std::optional(*input) : std::nullopt};
    for (std::size_t i = 0; i < converted_.size(); ++i)
        frames.push_back(due_side_frame(i));
    FrameFuture pending(plan_, ring_->begin(std::move(frames)));
    try {
        device_.enqueue([&] { enqueue_step(input, pending); });
    } catch (const Error&) {
        ring_->queue().finish(); // The step's earlier passes have no event to wait for, and use its frames.
        throw;
    }
    return pending;
}

std::optional<Frame> PlanRunner::due_side_frame(std::size_t input) {
    const int delay = plan_->facts.side_inputs[input].delay;
    const std::int64_t frame = steps_ - delay;
    if (frame < 0 || frame >= frames_ || delay > plan_->delay) // The last: no output needs its passes.
        return std::nullopt;
    // Keeping the converted frame keeps its memory from being reused, so its address identifies it.
    const Frame& wanted = held(frame).side_frames[input];
    std::optional<Frame>& converted = converted_[input];
    if (converted && converted->planes[0].data == wanted.planes[0].data)
        return std::nullopt;
    return converted = wanted;
}

void PlanRunner::enqueue_step(const Frame* input, FrameFuture& pending) {
    InFlightFrame& in_flight = *pending.in_flight_;
    const std::vector<DevicePlanes> inputs = ring_->upload(in_flight);

    const bool one_comes_out = steps_ >= plan_->delay;
    std::vector<DevicePlanes> outputs;
    for (std::size_t i = 0; one_comes_out && !plan_->hands_on_input && i < plan_->outputs.size(); ++i) {
        outputs.push_back(ring_->add_output(in_flight, plan_->outputs[i]));
        if (input && plan_->unfiltered && plan_->outputs[i] == plan_->input)
            in_flight.outputs.back().original = input->original;
    }

    buffers_->enqueue_zeroing(ring_->queue());
    for (std::size_t number = 0; number < plan_->passes.size(); ++number) {
        const Pass& pass = plan_->passes[number];
        const std::int64_t frame = steps_ - pass.delay;
        if (pass.side_input && in_flight.inputs[1 + *pass.side_input])
            set_arguments(number, frame, {}, &inputs[1 + *pass.side_input], outputs);
        else if (pass.once && !launches_[number].has_constants)
            set_arguments(number, frame, {}, nullptr, outputs);
        else if (!pass.side_input && !pass.once && frame >= 0 &&
                 frame < (pass.first_frame_only ? 1 : frames_))
            set_arguments(number, frame, {held(frame).properties, held(frame).side_data.boxes},
                          input ? &inputs.front() : nullptr, outputs);
        else
            continue;
        enqueue(number, frame, pending);
    }
    enqueue_reading_results(in_flight);
    ring_->end(in_flight);

    ++steps_;
    if (one_comes_out) {
        held_back_.front().side_frames.clear();
        pending.leaving_ = std::move(held_back_.front());
        held_back_.pop_front();
    }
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
    const Overloaded set{
        [&](const Bytes& bytes) { set_constant(bytes.size(), bytes.data()); },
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
        [&](const PictureRef& picture) { kernel.setArg(index++, surface(picture, frame).memory()); },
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
        surface(*pass.target, frame).copy_from(queue, surface(*pass.start_from, frame), event_if(timed));
    else if (pass.target)
        surface(*pass.target, frame).clear(queue, plan_->clear_level, event_if(timed));

    // Each event takes time to make, and the ring needs only that of a step's last kernel.
    const bool may_be_last = plan_->delay > 0 || number + 1 == plan_->passes.size();
    const std::vector<cl::Event> prerequisites = ring_->take_prerequisites();
    queue.enqueueNDRangeKernel(launches_[number].kernel, cl::NullRange, pass.global, pass.local,
                               &prerequisites, event_if(timed || may_be_last));
    if (timed)
        pending.timed_passes_.resize(events.size(), number);
}

void PlanRunner::enqueue_reading_results(InFlightFrame& in_flight) {
    for (std::int64_t frame = std::max<std::int64_t>(steps_ - plan_->delay, 0); frame < frames_; ++frame) {
        const Frame& block = held(frame).result_block;
        if (const auto read =
                buffers_->enqueue_reading(ring_->queue(), static_cast<int>(steps_ - frame), block)) {
            in_flight.kernels.push_back(*read);
            in_flight.result_blocks.push_back(block);
        }
    }
}

const HeldFrame& PlanRunner::held(std::int64_t frame) const {
    return held_back_[held_back_.size() - (frames_ - frame)];
}

const Surface& PlanRunner::surface(const PictureRef& picture, std::int64_t frame) const {
    const std::int64_t wanted =
        std::min(frame + picture.frame, frames_ - 1); // The last frame is its own next.
    const std::vector<int>& rotation = plan_->surfaces_of[picture.intermediate];
    return surfaces_[rotation[(wanted + std::ssize(rotation)) % std::ssize(rotation)]];
}

std::vector<Frame> apply(const Engine& engine, const PlanRequest& request, const std::vector<Frame>& frames) {
    PlanRunner runner(engine);
    runner.use(make_plan(engine, request));
    std::vector<Frame> results;
    for (const Frame& frame : frames)
        std::ranges::move(runner.submit(frame).wait(), std::back_inserter(results));
    for (FrameFuture& pending : runner.drain())
        std::ranges::move(pending.wait(), std::back_inserter(results));
    return results;
}

} // namespace pixelmill
