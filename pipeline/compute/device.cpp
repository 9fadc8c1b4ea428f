#include "compute/device.hpp"

#include "core/text.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace pixelmill {
namespace {

std::vector<cl::Device> find_devices() {
    std::vector<cl::Platform> platforms;
    try {
        cl::Platform::get(&platforms);
    } catch (const cl::Error& error) {
        spdlog::debug("no OpenCL platform: {}", describe(error));
    }

    std::vector<cl::Device> found;
    for (const cl::Platform& platform : platforms) {
        try {
            std::vector<cl::Device> devices;
            platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
            std::ranges::copy_if(devices, std::back_inserter(found), [](const cl::Device& device) {
                return device.getInfo<CL_DEVICE_AVAILABLE>() &&
                       device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>();
            });
        } catch (const cl::Error& error) {
            spdlog::debug("skipping an OpenCL platform: {}", describe(error));
        }
    }
    return found;
}

const std::vector<cl::Device>& all_devices() {
    static const auto devices = find_devices();
    return devices;
}

std::string why_unusable(const cl::Device& device) {
    // The standard fixes the form of this text, "OpenCL C MAJOR.MINOR ...", so it sorts by version.
    constexpr std::string_view needed = "OpenCL C 1.2";
    const std::string language = device.getInfo<CL_DEVICE_OPENCL_C_VERSION>().substr(0, needed.size());
    if (language < needed)
        return fmt::format("its driver has only {}, and Pixelmill needs {}", language, needed);
    if (!device.getInfo<CL_DEVICE_ENDIAN_LITTLE>())
        return "it is big-endian";
    return "";
}

DeviceInfo query_device(const cl::Device& device) {
    const auto type = device.getInfo<CL_DEVICE_TYPE>();
    cl_bool unified = CL_FALSE;
    device.getInfo(CL_DEVICE_HOST_UNIFIED_MEMORY, &unified);
    return {.platform = cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_NAME>(),
            .name = std::string(trimmed(device.getInfo<CL_DEVICE_NAME>())),
            .driver = device.getInfo<CL_DRIVER_VERSION>(),
            .type = type & CL_DEVICE_TYPE_CPU   ? DeviceInfo::Type::cpu
                    : type & CL_DEVICE_TYPE_GPU ? DeviceInfo::Type::gpu
                                                : DeviceInfo::Type::accelerator,
            .shares_host_memory = unified != CL_FALSE,
            .compute_units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(),
            .memory_bytes = device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>(),
            .max_buffer_bytes = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
            .local_memory_bytes = device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>(),
            .max_work_group = device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
            .max_work_items = device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>(),
            .images = device.getInfo<CL_DEVICE_IMAGE_SUPPORT>() != CL_FALSE,
            .max_image = {static_cast<int>(device.getInfo<CL_DEVICE_IMAGE2D_MAX_WIDTH>()),
                          static_cast<int>(device.getInfo<CL_DEVICE_IMAGE2D_MAX_HEIGHT>())},
            .why_unusable = why_unusable(device)};
}

bool use_images(const DeviceInfo& device, StorageChoice storage) {
    if (storage == StorageChoice::image && !device.images)
        throw UsageError("{} has no images; leave --storage at auto", device.name);
    if (storage == StorageChoice::automatic)
        return device.images && (device.type != DeviceInfo::Type::cpu || device.emulates_gpu());
    return storage == StorageChoice::image;
}

} // namespace

std::vector<DeviceInfo> list_devices() {
    std::vector<DeviceInfo> devices;
    explaining_opencl("listing devices", [&] {
        std::ranges::transform(all_devices(), std::back_inserter(devices), query_device);
    });
    return devices;
}

Device::Device(const DeviceChoice& choice)
    : device_(all_devices().at(choose_device(list_devices(), choice.device))), info_(query_device(device_)),
      prefers_images_(use_images(info_, choice.storage)), timed_(choice.timed), context_(device_),
      setup_queue_(context_, device_), pinned_(setup_queue_), programs_(context_, device_) {}

cl::CommandQueue Device::make_queue(bool timed) const {
    return {context_, device_, timed ? cl::QueueProperties::Profiling : cl::QueueProperties::None};
}

void Device::enqueue(const std::function<void()>& commands) {
    if (!crowded())
        return commands();
    std::call_once(enqueuer_started_, [this] {
        enqueuer_ = std::jthread([this] {
            while (auto task = enqueue_tasks_.pop())
                (*task)();
        });
    });
    std::packaged_task<void()> task(commands);
    std::future<void> done = task.get_future();
    enqueue_tasks_.push(std::move(task));
    done.get();
}

cl::Buffer Device::make_buffer(std::size_t bytes, std::span<const std::uint8_t> contents,
                               std::size_t margin_bytes) {
    if (bytes > info_.max_buffer_bytes)
        throw Error("a buffer of {} MiB is beyond the limit of {}, {} MiB", bytes >> 20, info_.name,
                    info_.max_buffer_bytes >> 20);
    // Whole pages meet every device's alignment for sub-buffers.
    const std::size_t margin =
        (margin_bytes + Guards::page_bytes - 1) / Guards::page_bytes * Guards::page_bytes;
    const std::size_t usable = bytes + 2 * margin;
    auto [whole, offset] = guards_
                               ? guards_->allocate(usable)
                               : std::pair(cl::Buffer(context_, CL_MEM_READ_WRITE, usable), std::size_t{0});
    if (margin > 0) {
        setup_queue_.enqueueFillBuffer(whole, cl_uchar{0}, offset, usable);
        setup_queue_.finish();
    }
    const cl_buffer_region region{offset + margin, bytes};
    cl::Buffer buffer = region.origin == 0
                            ? whole
                            : whole.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region);
    if (!contents.empty())
        write_and_wait(setup_queue_, buffer, contents);
    return buffer;
}

} // namespace pixelmill
