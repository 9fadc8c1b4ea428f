#include "core/machine.hpp"

#include "core/text.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <fstream>
#include <utility>

namespace pixelmill {
namespace {

/// Nothing if the file is missing, or says "max" or -1 there.
std::optional<double> limit_in(const std::filesystem::path& path, int word_number = 0) {
    std::ifstream file(path);
    std::string word;
    for (int i = 0; i <= word_number; ++i)
        file >> word;
    const auto number = parse_number(word);
    return number > 0 ? number : std::nullopt;
}

void tighten(std::optional<double>& limit, std::optional<double> other) {
    if (other && (!limit || *other < *limit))
        limit = other;
}

void read_limits(const std::filesystem::path& group, CgroupLimits& limits) {
    const auto share = [](std::optional<double> quota, std::optional<double> period) {
        return quota && period ? std::optional(*quota / *period) : std::nullopt;
    };
    tighten(limits.cores, share(limit_in(group / "cpu.max"), limit_in(group / "cpu.max", 1)));
    tighten(limits.cores, share(limit_in(group / "cpu.cfs_quota_us"), limit_in(group / "cpu.cfs_period_us")));
    for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"})
        tighten(limits.memory_bytes, limit_in(group / name));
}

} // namespace

CgroupLimits cgroup_limits(const std::filesystem::path& root) {
    CgroupLimits limits;
    std::ifstream memberships(root / "proc/self/cgroup");
    for (std::string line; std::getline(memberships, line);) {
        const auto fields = split(line, ':'); // The hierarchy, its controllers, and the group's path.
        if (fields.size() < 3)
            continue;
        std::filesystem::path group = root / "sys/fs/cgroup" / fields[1];
        read_limits(group, limits);
        for (const auto& name : std::filesystem::path(fields[2]).relative_path())
            read_limits(group /= name, limits);
    }
    return limits;
}

int usable_cores() {
    static const int cores = [] {
        cpu_set_t allowed{};
        const long count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                               ? CPU_COUNT(&allowed)
                               : sysconf(_SC_NPROCESSORS_ONLN);
        const auto all = static_cast<double>(count);
        return static_cast<int>(std::ceil(std::min(all, cgroup_limits().cores.value_or(all))));
    }();
    return cores;
}

std::uint64_t usable_memory_bytes() {
    const double installed =
        static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
    return static_cast<std::uint64_t>(std::min(installed, cgroup_limits().memory_bytes.value_or(installed)));
}

std::chrono::nanoseconds thread_time_spent() {
    thread_local std::chrono::nanoseconds counted{};
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    const auto total = std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
    return total - std::exchange(counted, total);
}

} // namespace pixelmill
