#include "core/machine.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

namespace pixelmill::test {

TEST_CASE("the tightest limit of a cgroup and its parents holds, in both versions") {
    const Scratch root;
    const auto put = [&](const std::string& name, const char* contents) {
        create_directories((root.path() / name).parent_path());
        root.write(name, contents);
    };
    CHECK_FALSE(cgroup_limits(root.path()).cores);

    SECTION("version 2") {
        put("proc/self/cgroup", "0::/jobs/one\n");
        put("sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
        put("sys/fs/cgroup/jobs/memory.max", "9000\n");
        put("sys/fs/cgroup/jobs/one/cpu.max", "max 100000\n");
        put("sys/fs/cgroup/jobs/one/memory.max", "4000\n");
    }
    SECTION("version 1") {
        put("proc/self/cgroup", "3:memory:/one\n2:cpu,cpuacct:/one\n");
        put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
        put("sys/fs/cgroup/cpu,cpuacct/one/cpu.cfs_quota_us", "125000\n");
        put("sys/fs/cgroup/cpu,cpuacct/one/cpu.cfs_period_us", "50000\n");
        put("sys/fs/cgroup/memory/one/memory.limit_in_bytes", "4000\n");
    }
    CHECK(cgroup_limits(root.path()).cores == 2.5);
    CHECK(cgroup_limits(root.path()).memory_bytes == 4000);
}

} // namespace pixelmill::test
