// Preloaded in front of the real OpenCL driver, this gives it two habits that other drivers have:
// - Like Intel's, it returns from a blocking write before the bytes are in the buffer.
// - Like Mesa's Clover, it names an older language, if STAND_IN_LANGUAGE is set.
#include "library_function.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write,
                            size_t offset, size_t size, const void* ptr, cl_uint num_events_in_wait_list,
                            const cl_event* event_wait_list, cl_event* event) {
    static const auto write = LIBRARY_FUNCTION(clEnqueueWriteBuffer);
    if (!blocking_write || num_events_in_wait_list > 0 || event)
        return write(command_queue, buffer, blocking_write, offset, size, ptr, num_events_in_wait_list,
                     event_wait_list, event);

    cl_context context = nullptr;
    clGetCommandQueueInfo(command_queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, nullptr);
    cl_event start = clCreateUserEvent(context, nullptr);
    cl_event done = nullptr;
    std::vector<char> copy(static_cast<const char*>(ptr), static_cast<const char*>(ptr) + size);
    const cl_int result = write(command_queue, buffer, CL_FALSE, offset, size, copy.data(), 1, &start, &done);
    std::thread([start, done, kept = std::move(copy)] {
        std::this_thread::sleep_for(std::chrono::seconds(2));
        clSetUserEventStatus(start, CL_COMPLETE);
        clWaitForEvents(1, &done);
    }).detach();
    return result;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void* param_value, size_t* param_value_size_ret) {
    const char* language = std::getenv("STAND_IN_LANGUAGE");
    if (param_name != CL_DEVICE_OPENCL_C_VERSION || !language)
        return LIBRARY_FUNCTION(clGetDeviceInfo)(device, param_name, param_value_size, param_value,
                                                 param_value_size_ret);
    if (param_value)
        std::strncpy(static_cast<char*>(param_value), language, param_value_size);
    if (param_value_size_ret)
        *param_value_size_ret = std::strlen(language) + 1;
    return CL_SUCCESS;
}
