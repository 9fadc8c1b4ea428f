#include "compute/opencl.hpp"

namespace pixelmill {
namespace {

std::string_view meaning(cl_int code) {
    constexpr cl_int nvidia_illegal_access = -9999;
    switch (code) {
    case CL_DEVICE_NOT_FOUND:
    case CL_DEVICE_NOT_AVAILABLE:
    case CL_INVALID_DEVICE:
        return "the device is not available; another program may hold it exclusively";
    case CL_COMPILER_NOT_AVAILABLE:
    case CL_LINKER_NOT_AVAILABLE:
        return "the device's driver has no compiler";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_INVALID_BUFFER_SIZE:
        return "the device has too little memory for frames of this size";
    case CL_OUT_OF_HOST_MEMORY:
        return "the computer is out of memory";
    case CL_OUT_OF_RESOURCES:
        return "the device ran out of memory or registers, or a kernel went out of bounds";
    case nvidia_illegal_access:
    case CL_INVALID_COMMAND_QUEUE:
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
        return "a kernel failed on the device, most likely by reading or writing out of bounds";
    case CL_IMAGE_FORMAT_NOT_SUPPORTED:
    case CL_INVALID_IMAGE_FORMAT_DESCRIPTOR:
    case CL_INVALID_IMAGE_SIZE:
        return "the device's images cannot hold these frames; try --storage buffer";
    case CL_BUILD_PROGRAM_FAILURE:
    case CL_INVALID_PROGRAM_EXECUTABLE:
    case CL_INVALID_BINARY:
        return "the driver could not build the program";
    case CL_INVALID_ARG_INDEX:
    case CL_INVALID_ARG_VALUE:
    case CL_INVALID_ARG_SIZE:
    case CL_INVALID_KERNEL_ARGS:
    case CL_INVALID_MEM_OBJECT:
    case CL_INVALID_SAMPLER:
        return "the driver refused one of the kernel's arguments";
    case CL_INVALID_WORK_DIMENSION:
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_INVALID_WORK_ITEM_SIZE:
    case CL_INVALID_GLOBAL_WORK_SIZE:
        return "the device cannot run the kernel with this range or work-group size";
    default:
        return "the driver refused the request";
    }
}

} // namespace

void write_and_wait(const cl::CommandQueue& queue, const cl::Buffer& buffer,
                    std::span<const std::uint8_t> contents) {
    // A blocking write would not do: it may return as soon as the driver has its own copy of the bytes.
    cl::Event written;
    queue.enqueueWriteBuffer(buffer, CL_FALSE, 0, contents.size(), contents.data(), nullptr, &written);
    written.wait();
}

std::string describe(const cl::Error& error) {
    return fmt::format("{} ({} gave OpenCL status {})", meaning(error.err()), error.what(), error.err());
}

} // namespace pixelmill
