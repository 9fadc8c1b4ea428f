#include "compute/slot_ring.hpp"

#include <algorithm>
#include <thread>

namespace pixelmill {
namespace {

/// Copying a megabyte takes 40 microseconds, and so does an event between two queues. So a smaller frame
/// gains nothing from a queue of its own.
constexpr std::size_t least_bytes_to_overlap = 1 << 20;
/// Timed commands cost the driver more, so a crowded device times one frame in this many.
constexpr int timing_interval = 16;
constexpr std::chrono::microseconds poll_interval(500);

/// From the first byte of a frame to its last. Its planes must lie in one block, in order, and may be padded.
std::size_t bytes_spanned(const Frame& frame) {
    const auto& [size, pixels] = std::tie(frame.format.size, frame.format.pixels);
    const int last = pixels.plane_count() - 1;
    const Plane& plane = frame.planes[last];
    return plane.data - frame.planes[0].data +
           std::ptrdiff_t{pixels.rows(last, size.height) - 1} * plane.stride +
           pixels.row_bytes(last, size.width);
}

/// Where the planes of such a frame lie, once those bytes are in `buffer`.
DevicePlanes planes_within(const cl::Buffer& buffer, const Frame& frame) {
    DevicePlanes planes{.buffers = {buffer, buffer, buffer, buffer}};
    for (int i = 0; i < frame.format.pixels.plane_count(); ++i) {
        planes.offsets.s[i] = frame.planes[i].data - frame.planes[0].data;
        planes.strides.s[i] = frame.planes[i].stride;
    }
    return planes;
}

} // namespace

InFlightFrame::~InFlightFrame() {
    if (finished_)
        return;
    for (const auto* events : {&uploads, &kernels, &downloads})
        if (!events->empty() && events->back()())
            clWaitForEvents(1, &events->back()());
}

void InFlightFrame::wait() {
    // The downloads wait for the kernels, and those for the uploads.
    const std::vector<cl::Event>& last = downloads.empty() ? kernels : downloads;
    if (polled && !last.empty()) {
        cl_int status = CL_QUEUED;
        while ((status = last.back().getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>()) > CL_COMPLETE)
            std::this_thread::sleep_for(poll_interval);
        finished_ = status == CL_COMPLETE;
    }
    for (const auto* events : {&downloads, &kernels})
        if (!finished_ && !events->empty())
            events->back().wait();
}

SlotRing::SlotRing(Device& device)
    : device_(device), counted_(device.count_stream()), timed_(device.timed()),
      kernel_queue_(device.make_queue(timed_)) {}

std::unique_ptr<InFlightFrame> SlotRing::begin(std::vector<std::optional<Frame>> inputs) {
    crowded_ = device_.crowded();
    current_ = (current_ + 1) % slot_count;
    prerequisites_ = std::exchange(slots_[current_].outputs_free, {});
    targets_.clear();

    for (std::size_t i = 0; i < inputs.size() && !device_.works_in_host_memory(); ++i) {
        if (staging_.size() == i)
            staging_.push_back(device_.pinned().make_pool());
        std::optional<Frame>& input = inputs[i];
        if (!input || device_.pinned().holds(*input))
            continue;
        Frame pinned = staging_[i].make(input->format);
        copy_pixels(*input, pinned);
        input = std::move(pinned);
    }
    auto in_flight = std::make_unique<InFlightFrame>();
    in_flight->inputs = std::move(inputs);
    in_flight->polled = crowded_;
    if (device_.timed())
        choose_timing(*in_flight);
    return in_flight;
}

void SlotRing::choose_timing(InFlightFrame& in_flight) {
    const bool first_frame = output_pools_.empty();
    const bool timed = ++untimed_frames_ == timing_interval || !crowded_ || first_frame;
    if (timed)
        in_flight.timed_frames = std::exchange(untimed_frames_, 0);
    if (std::exchange(timed_, timed) == timed)
        return;

    // Timing is a property of a queue. The other queue goes on once this one has finished.
    if (!other_kernel_queue_())
        other_kernel_queue_ = device_.make_queue(timed);
    std::vector<cl::Event> finished(1);
    kernel_queue_.enqueueMarkerWithWaitList(nullptr, finished.data());
    kernel_queue_.flush();
    std::swap(kernel_queue_, other_kernel_queue_);
    kernel_queue_.enqueueBarrierWithWaitList(&finished);
}

const cl::CommandQueue& SlotRing::created_on_demand(cl::CommandQueue& queue) const {
    if (!queue())
        queue = device_.make_queue(device_.timed());
    return queue;
}

const cl::Buffer& SlotRing::resized(SlotBuffer& slot_buffer, std::size_t bytes) {
    if (slot_buffer.bytes != bytes)
        slot_buffer = {{device_.context(), CL_MEM_READ_WRITE, bytes}, bytes};
    return slot_buffer.buffer;
}

DevicePlanes SlotRing::wrap_input(const Frame& frame) const {
    const VideoFormat& format = frame.format;
    DevicePlanes planes;
    for (int i = 0; i < 4; ++i) {
        if (i >= format.pixels.plane_count()) {
            planes.buffers[i] = planes.buffers[0];
            continue;
        }
        const Plane& plane = frame.planes[i];
        const std::size_t rows = format.pixels.rows(i, format.size.height);
        const std::size_t bytes = (rows - 1) * plane.stride + format.pixels.row_bytes(i, format.size.width);
        planes.buffers[i] = {device_.context(), CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, bytes, plane.data};
        planes.strides.s[i] = plane.stride;
    }
    return planes;
}

std::vector<DevicePlanes> SlotRing::upload(InFlightFrame& in_flight) {
    Slot& slot = slots_[current_];
    slot.inputs.resize(in_flight.inputs.size());
    std::vector<DevicePlanes> planes;
    for (const std::optional<Frame>& frame : in_flight.inputs) {
        if (!frame) {
            planes.emplace_back();
            continue;
        }
        const Frame& input = *frame;
        if (device_.works_in_host_memory()) {
            planes.push_back(wrap_input(input));
            continue;
        }
        if (const cl::Buffer* copy = device_.pinned().device_copy_of(input); copy && (*copy)()) {
            planes.push_back(planes_within(*copy, input));
            continue;
        }
        const std::size_t bytes = bytes_spanned(input);
        const cl::Buffer& buffer = resized(slot.inputs[planes.size()], bytes);
        const void* pixels = input.planes[0].data;
        if (crowded_ || bytes < least_bytes_to_overlap) {
            kernel_queue_.enqueueWriteBuffer(buffer, CL_FALSE, 0, bytes, pixels, nullptr,
                                             timed_ ? &in_flight.uploads.emplace_back() : nullptr);
        } else {
            created_on_demand(upload_queue_)
                .enqueueWriteBuffer(buffer, CL_FALSE, 0, bytes, pixels, &slot.inputs_free,
                                    &in_flight.uploads.emplace_back());
            upload_queue_.flush();
            prerequisites_.push_back(in_flight.uploads.back());
        }
        planes.push_back(planes_within(buffer, input));
    }
    return planes;
}

DevicePlanes SlotRing::add_output(InFlightFrame& in_flight, const VideoFormat& format) {
    const std::size_t number = in_flight.outputs.size();
    const bool in_host_memory = device_.works_in_host_memory();
    if (output_pools_.size() == number) {
        output_pools_.push_back(device_.make_output_pool());
        for (Slot& slot : slots_)
            slot.outputs.emplace_back();
    }

    const Frame& frame = in_flight.outputs.emplace_back(output_pools_[number].make(format));
    const std::size_t bytes = packed_bytes(format);
    if (in_host_memory) {
        targets_.emplace_back(device_.context(), CL_MEM_WRITE_ONLY | CL_MEM_USE_HOST_PTR, bytes,
                              frame.planes[0].data);
    } else if (device_.shares_outputs()) {
        cl::Buffer& copy = *device_.pinned().device_copy_of(frame);
        if (!copy())
            copy = {device_.context(), CL_MEM_READ_WRITE, bytes};
        targets_.push_back(copy);
    } else {
        targets_.push_back(resized(slots_[current_].outputs[number], bytes));
    }
    return planes_within(targets_.back(), frame);
}

void SlotRing::end(InFlightFrame& in_flight) {
    Slot& slot = slots_[current_];
    const std::vector<cl::Event> last_kernel{in_flight.kernels.back()};
    const bool overlaps = !crowded_ && !device_.works_in_host_memory() &&
                          std::ranges::any_of(in_flight.outputs, [](const Frame& output) {
                              return packed_bytes(output.format) >= least_bytes_to_overlap;
                          });

    for (std::size_t i = 0; i < targets_.size(); ++i) {
        const std::size_t bytes = packed_bytes(in_flight.outputs[i].format);
        void* pixels = in_flight.outputs[i].planes[0].data;
        cl::Event* done = &in_flight.downloads.emplace_back();
        if (device_.works_in_host_memory()) {
            // OpenCL makes the kernels' writes visible to the host only when the buffer is mapped. Mapping it
            // copies nothing.
            void* mapped = kernel_queue_.enqueueMapBuffer(targets_[i], CL_FALSE, CL_MAP_READ, 0, bytes);
            kernel_queue_.enqueueUnmapMemObject(targets_[i], mapped, nullptr, done);
        } else if (overlaps) {
            created_on_demand(download_queue_)
                .enqueueReadBuffer(targets_[i], CL_FALSE, 0, bytes, pixels, &last_kernel, done);
            slot.outputs_free = {*done};
        } else {
            kernel_queue_.enqueueReadBuffer(targets_[i], CL_FALSE, 0, bytes, pixels, nullptr, done);
        }
    }
    kernel_queue_.flush();
    if (overlaps)
        download_queue_.flush();
    if (!device_.works_in_host_memory())
        slot.inputs_free = last_kernel;
    targets_.clear();
}

} // namespace pixelmill
