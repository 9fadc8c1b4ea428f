#pragma once

#include "core/error.hpp"

#include <CL/opencl.hpp>

#include <span>

namespace pixelmill {

/// Writes `contents` to the start of `buffer`, and returns once kernels on any queue can read them.
void write_and_wait(const cl::CommandQueue& queue, const cl::Buffer& buffer,
                    std::span<const std::uint8_t> contents);

/// What a failed OpenCL call means, in words.
std::string describe(const cl::Error& error);

/// Calls `work`, and turns OpenCL's exceptions into an Error about `subject`.
template <typename Work>
auto explaining_opencl(std::string_view subject, Work&& work) {
    try {
        return std::forward<Work>(work)();
    } catch (const cl::Error& error) {
        throw Error("{}: {}", subject, describe(error));
    }
}

} // namespace pixelmill
