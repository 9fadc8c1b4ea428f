#include "core/error.hpp"
#include "core/shared_memory.hpp"
#include "tests/support/test.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <array>
#include <vector>

namespace pixelmill::test {
namespace {

using Access = SharedMemory::Access;

struct SocketPair {
    Descriptor sender;
    Descriptor receiver;

    SocketPair() {
        std::array<int, 2> ends{};
        REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()) == 0);
        sender = Descriptor(ends[0]);
        receiver = Descriptor(ends[1]);
    }
};

Descriptor passed_on(const SharedMemory& memory) {
    const SocketPair sockets;
    REQUIRE(send_with_descriptors(sockets.sender.get(), "memory", std::array{memory.descriptor()}) == 6U);
    std::array<char, 16> text{};
    std::vector<Descriptor> descriptors;
    REQUIRE(receive_with_descriptors(sockets.receiver.get(), text, descriptors) == 6U);
    REQUIRE(descriptors.size() == 1);
    return std::move(descriptors[0]);
}

TEST_CASE("shared memory that others may write changes for both ends") {
    const SharedMemory made("test", 100, Access::read_and_write);
    const SharedMemory received(passed_on(made), Access::read_and_write);
    REQUIRE(received.bytes().size() == 100);
    received.bytes()[99] = 7;
    CHECK(made.bytes()[99] == 7);
    CHECK(ftruncate(received.descriptor(), 1) != 0);
}

TEST_CASE("shared memory that others may read can be changed only by its maker") {
    const SharedMemory made("test", 100, Access::read);
    const SharedMemory received(passed_on(made), Access::read);
    made.bytes()[0] = 7;
    CHECK(received.bytes()[0] == 7);
    CHECK_THROWS_AS(SharedMemory(passed_on(made), Access::read_and_write), Error);
    CHECK(mprotect(received.bytes().data(), 100, PROT_READ | PROT_WRITE) != 0);
    CHECK(pwrite(received.descriptor(), "x", 1, 0) < 0);
    CHECK(fallocate(received.descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 100) != 0);
}

TEST_CASE("shared memory whose size could change is refused") {
    Descriptor unsealed(memfd_create("test", MFD_CLOEXEC));
    REQUIRE(ftruncate(unsealed.get(), 100) == 0);
    CHECK_THROWS_AS(SharedMemory(std::move(unsealed), Access::read), Error);
}

TEST_CASE("shared memory's socket tells an empty queue, a long packet and a closed end apart") {
    SocketPair sockets;
    std::array<char, 4> text{};
    std::vector<Descriptor> descriptors;
    CHECK(receive_with_descriptors(sockets.receiver.get(), text, descriptors) == 0U);
    REQUIRE(send_with_descriptors(sockets.sender.get(), "too long", {}) == 8U);
    CHECK_THROWS_AS(receive_with_descriptors(sockets.receiver.get(), text, descriptors), Error);
    sockets.sender = Descriptor();
    CHECK_FALSE(receive_with_descriptors(sockets.receiver.get(), text, descriptors));
    CHECK_FALSE(send_with_descriptors(sockets.receiver.get(), "x", {}));
}

} // namespace
} // namespace pixelmill::test
