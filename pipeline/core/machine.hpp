// What this process may use of the machine, within its CPU affinity and the limits of its cgroups.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>

namespace pixelmill {

int usable_cores();
std::uint64_t usable_memory_bytes();

struct CgroupLimits {
    std::optional<double> cores;
    std::optional<double> memory_bytes;
};

/// The tightest limits of the process's cgroups (v1 or v2) and their parents. `root` stands for "/".
CgroupLimits cgroup_limits(const std::filesystem::path& root = "/");

/// The processor time that this thread has used since the last call.
std::chrono::nanoseconds thread_time_spent();

} // namespace pixelmill
