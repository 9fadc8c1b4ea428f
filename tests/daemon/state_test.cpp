#include "core/error.hpp"
#include "daemon/state/change_store.hpp"
#include "daemon/state/crash_log.hpp"
#include "daemon/state/kernel_store.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

namespace pixelmill::test {

TEST_CASE("a stream stays disabled after a restart, until its kernels or its input change") {
    const Scratch scratch;
    CrashLog(scratch.path()).disable({"door", "kernel", "camera"}, "it crashed");
    CrashLog crash_log(scratch.path());
    CHECK(crash_log.verdict_on({"door", "kernel", "camera"}) == "it crashed");
    CHECK_FALSE(crash_log.verdict_on({"door", "edited", "camera"}));
    CHECK_FALSE(crash_log.verdict_on({"door", "kernel", "other"}));
    crash_log.enable("door");
    CHECK_FALSE(CrashLog(scratch.path()).verdict_on({"door", "kernel", "camera"}));
}

TEST_CASE("a stored change that is damaged is not passed over, since it may hold a mask") {
    const Scratch scratch;
    scratch.write("door.json", "{\"stream\": {\"inp");
    CHECK_THROWS_WITH(ChangeStore(scratch.path(), {}), Contains("door.json is damaged"));
}

TEST_CASE("a kernel whose trial the daemon did not survive is taken back") {
    const Scratch scratch;
    const KernelStore store(scratch / "kernels");
    store.save("old", "good", [] {});
    for (const std::string name : {"old", "new"})
        store.save(name, "untried", [&] { copy(scratch.path() / "kernels", scratch.path() / name); });

    CHECK(KernelStore(scratch / "old").names() == std::vector<std::string>{"old"});
    CHECK(scratch.read("old/old.cl") == "good");
    CHECK(KernelStore(scratch / "new").names() == std::vector<std::string>{"old"});
}

} // namespace pixelmill::test
