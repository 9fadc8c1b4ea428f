#include "core/files.hpp"
#include "daemon/workers/confinement.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <functional>

namespace pixelmill::test {

TEST_CASE("a confined process cannot read secrets, change the state or reach the control socket") {
    if (syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION) < 2)
        return skip("the system has no Landlock");
    const Scratch scratch;
    scratch.write("token", "secret");
    scratch.write("look.cube", "table");
    std::filesystem::create_symlink("token", scratch / "link");
    sockaddr_un address{.sun_family = AF_UNIX};
    (scratch.path() / "control.sock").native().copy(address.sun_path, sizeof address.sun_path - 1);
    const auto* control = reinterpret_cast<const sockaddr*>(&address);
    const Descriptor listener(socket(AF_UNIX, SOCK_STREAM, 0));
    REQUIRE((bind(listener.get(), control, sizeof address) == 0 && listen(listener.get(), 4) == 0));

    const Confinement confinement = Confinement::hiding({scratch / "token"});
    const auto succeeds = [&](bool confined, const std::function<int()>& call) {
        const pid_t child = fork();
        if (child == 0 && confined)
            confinement.apply();
        if (child == 0)
            _exit(call() >= 0 ? 0 : 1);
        int status = 0;
        return waitpid(child, &status, 0) == child && status == 0;
    };
    const auto opening = [&](const char* name, int flags) {
        return [path = scratch.path() / name, flags] { return open(path.c_str(), flags, 0600); };
    };
    CHECK(succeeds(true, opening("look.cube", O_RDONLY)));
    const std::vector<std::function<int()>> forbidden{
        opening("token", O_RDONLY), opening("link", O_RDONLY), opening("look.cube", O_WRONLY),
        opening("new", O_WRONLY | O_CREAT),
        [&] { return connect(socket(AF_UNIX, SOCK_STREAM, 0), control, sizeof address); }};
    for (const auto& call : forbidden) {
        CHECK_FALSE(succeeds(true, call));
        CHECK(succeeds(false, call));
    }

    const ReadableFiles readable(confinement);
    CHECK(readable.contains(scratch / "look.cube"));
    CHECK_FALSE(readable.contains(scratch / "link"));
    CHECK_FALSE(readable.contains(scratch / "new"));
}

} // namespace pixelmill::test
