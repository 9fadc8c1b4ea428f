#include "filter/run/executor.hpp"

namespace pixelmill {
namespace {

template <typename... Cases>
struct Overloaded : Cases... {
    using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

} // namespace

bool Executor::can_continue_with(const Plan& plan) const {
    return plan_ && plan_->input == plan.input && plan_->memory == plan.memory && plan_->delay == plan.delay;
}

void Executor::use(std::shared_ptr<const Plan> plan) {
    std::vector<Launch> launches;
    for (const Pass& pass : plan->passes)
        launches.push_back({cl::Kernel(pass.program->handle, pass.kernel.c_str())});
    std::vector<Surface> surfaces;
    for (const SurfaceSpec& spec : plan->surfaces) {
        const std::size_t i = surfaces.size();
        surfaces.push_back(i < surfaces_.size() && surfaces_[i].spec() == spec ? surfaces_[i]
                                                                               : Surface(device_, spec));
    }

    if (!can_continue_with(*plan))
        forget_frames();
    plan_ = std::move(plan);
    launches_ = std::move(launches);
    surfaces_ = std::move(surfaces);
}

void Executor::forget_frames() {
    steps_ = frames_ = 0;
    properties_.clear();
}

const Surface& Executor::surface(int track, std::int64_t frame) const {
    const std::vector<int>& turns = plan_->tracks[track];
    return surfaces_[turns[(frame + std::ssize(turns)) % std::ssize(turns)]];
}

const Surface& Executor::surface(const PictureRef& picture, std::int64_t frame) const {
    return surface(picture.track, std::min(frame + picture.frame, frames_ - 1));
}

void Executor::set_per_frame(Launch& launch, cl_uint index, const PerFrame& value,
                             const FrameProperties& properties) const {
    Bytes bytes = value.bytes(properties);
    if (!value.in_buffer) {
        launch.kernel.setArg(index, bytes.size(), bytes.data());
        return;
    }
    // Earlier frames may still be reading the old buffer.
    auto& [contents, buffer] = launch.arrays[index];
    bytes.resize(std::max<std::size_t>(bytes.size(), 1));
    if (bytes != contents) {
        contents = std::move(bytes);
        buffer = {device_.context(), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, contents.size(),
                  contents.data()};
    }
    launch.kernel.setArg(index, buffer);
}

void Executor::set_arguments(const Pass& pass, Launch& launch, const Planes& planes, std::int64_t frame) {
    cl::Kernel& kernel = launch.kernel;
    const FrameProperties& properties = properties_[properties_.size() - (frames_ - frame)];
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
        [&](const PerFrame& value) { set_per_frame(launch, index++, value, properties); },
        [&](const PictureRef& picture) { kernel.setArg(index++, surface(picture, frame).memory()); },
        [&](const PlanesRef& which) {
            const DevicePlanes& chosen = which.output ? planes.outputs[*which.output] : planes.input;
            for (const cl::Buffer& buffer : chosen.buffers)
                kernel.setArg(index++, buffer);
            kernel.setArg(index++, chosen.offsets);
            kernel.setArg(index++, chosen.strides);
        }};
    for (const Binding& binding : pass.bindings)
        std::visit(set, binding);
}

void Executor::enqueue(std::size_t number, std::int64_t frame, Work& work) {
    const Pass& pass = plan_->passes[number];
    std::vector<cl::Event>& events = work.in_flight->kernels;
    const auto event_if = [&](bool wanted) { return wanted ? &events.emplace_back() : nullptr; };
    if (pass.start_from)
        surface(*pass.canvas, frame)
            .copy_from(ring_.queue(), surface(*pass.start_from, frame), event_if(device_.timed()));
    else if (pass.canvas)
        surface(*pass.canvas, frame).clear(ring_.queue(), plan_->canvas_level, event_if(device_.timed()));

    // Events are not free, and the ring needs only that of a step's last kernel.
    const bool may_be_last = plan_->delay > 0 || number + 1 == plan_->passes.size();
    const std::vector<cl::Event> prerequisites = ring_.take_prerequisites();
    ring_.queue().enqueueNDRangeKernel(launches_[number].kernel, cl::NullRange, pass.global, pass.local,
                                       &prerequisites, event_if(device_.timed() || may_be_last));
    if (device_.timed())
        work.passes.resize(events.size(), number);
}

Executor::Work Executor::step(const Frame* input) {
    if (plan_->passes.empty())
        return {plan_, std::make_unique<InFlightFrame>()};

    Work work{plan_, ring_.begin(input)};
    InFlightFrame& in_flight = *work.in_flight;
    const auto turn = device_.take_turn();
    Planes planes;
    if (input) {
        planes.input = ring_.upload(in_flight);
        properties_.push_back(input->properties);
        ++frames_;
    }
    const bool one_comes_out = steps_ >= plan_->delay;
    for (std::size_t i = 0; one_comes_out && i < plan_->outputs.size(); ++i) {
        planes.outputs.push_back(ring_.add_output(in_flight, plan_->outputs[i]));
        in_flight.outputs.back().properties = properties_.front();
        if (input && plan_->unfiltered && plan_->outputs[i] == plan_->input)
            in_flight.outputs.back().original = input->original;
    }

    for (std::size_t number = 0; number < plan_->passes.size(); ++number) {
        const Pass& pass = plan_->passes[number];
        const std::int64_t frame = steps_ - pass.delay;
        if (frame < 0 || frame >= frames_ || (pass.primes && frame > 0))
            continue;
        set_arguments(pass, launches_[number], planes, frame);
        enqueue(number, frame, work);
    }
    ring_.end(in_flight);

    ++steps_;
    if (one_comes_out)
        properties_.pop_front();
    return work;
}

} // namespace pixelmill
