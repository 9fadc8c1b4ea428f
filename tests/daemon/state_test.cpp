#include "core/error.hpp"
#include "daemon/state/change_store.hpp"
#include "daemon/state/crash_log.hpp"
#include "daemon/state/kernel_store.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

namespace pixelmill::test {

TEST_CASE("restarts find the kernel that crashes among several, and enable the others") {
    const Scratch scratch;
    const std::vector<Suspect> suspects{{"a", "1"}, {"b", "2"}, {"c", "3"}};
    const std::size_t crashing = GENERATE(0, 1, 2);
    for (std::size_t restarts = 0;; ++restarts) {
        REQUIRE(restarts <= 2 * suspects.size());
        CrashLog crash_log(scratch.path());
        crash_log.process_report(suspects);
        if (crash_log.is_disabled(suspects[crashing]))
            break;
        scratch.write(crash_log.report_file().filename().native(), "");
    }
    const CrashLog crash_log(scratch.path());
    for (std::size_t i = 0; i < suspects.size(); ++i)
        CHECK(crash_log.is_disabled(suspects[i]) == (i == crashing));
    CHECK_FALSE(crash_log.is_disabled({suspects[crashing].stream, "edited"}));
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
