#include "core/shared_memory.hpp"

#include "core/error.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <cstring>
#include <utility>

namespace pixelmill {
namespace {

/// Room for the descriptors of one message.
struct alignas(cmsghdr) ControlData {
    std::array<char, CMSG_SPACE(max_message_descriptors * sizeof(int))> bytes{};
};

std::span<std::uint8_t> map_whole(const Descriptor& file, std::size_t size, SharedMemory::Access access) {
    const int protection = access == SharedMemory::Access::read ? PROT_READ : PROT_READ | PROT_WRITE;
    void* start = mmap(nullptr, size, protection, MAP_SHARED, file.get(), 0);
    if (start == MAP_FAILED)
        throw Error("cannot map {} bytes of shared memory: {}", size, errno_text());
    return {static_cast<std::uint8_t*>(start), size};
}

/// What sending or receiving returns after its system call has failed.
std::optional<std::size_t> outcome_of_socket_error(const char* action) {
    if (errno == EAGAIN)
        return 0;
    if (errno == EPIPE || errno == ECONNRESET || errno == ENOTCONN)
        return std::nullopt;
    throw Error("cannot {} another process: {}", action, errno_text());
}

} // namespace

SharedMemory::SharedMemory(const char* name, std::size_t size, Access others)
    : file_(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
    if (!file_ || ftruncate(file_.get(), static_cast<off_t>(size)) != 0)
        throw Error("cannot make {} bytes of shared memory: {}", size, errno_text());
    // F_SEAL_FUTURE_WRITE leaves the mappings that exist writable, so this one is made first.
    bytes_ = map_whole(file_, size, Access::read_and_write);
    const int seals =
        F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL | (others == Access::read ? F_SEAL_FUTURE_WRITE : 0);
    if (fcntl(file_.get(), F_ADD_SEALS, seals) != 0) {
        const int code = errno;
        munmap(bytes_.data(), bytes_.size());
        throw Error("cannot seal shared memory: {}", errno_text(code));
    }
}

SharedMemory::SharedMemory(Descriptor received, Access access) : file_(std::move(received)) {
    const int seals = fcntl(file_.get(), F_GET_SEALS);
    struct stat status {};
    if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(file_.get(), &status) != 0)
        throw Error("another process has sent something that is not sealed shared memory");
    bytes_ = map_whole(file_, static_cast<std::size_t>(status.st_size), access);
}

SharedMemory::~SharedMemory() {
    munmap(bytes_.data(), bytes_.size());
}

std::optional<std::size_t> send_with_descriptors(int socket, std::string_view bytes,
                                                 std::span<const int> descriptors) {
    if (descriptors.size() > max_message_descriptors)
        throw Error("cannot send {} descriptors with one message", descriptors.size());
    iovec data{.iov_base = const_cast<char*>(bytes.data()), .iov_len = bytes.size()};
    msghdr message{.msg_iov = &data, .msg_iovlen = 1};
    ControlData control;
    if (!descriptors.empty()) {
        message.msg_control = control.bytes.data();
        message.msg_controllen = CMSG_SPACE(descriptors.size_bytes());
        cmsghdr* rights = CMSG_FIRSTHDR(&message);
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
        rights->cmsg_len = CMSG_LEN(descriptors.size_bytes());
        std::memcpy(CMSG_DATA(rights), descriptors.data(), descriptors.size_bytes());
    }
    const ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL));
    if (sent < 0)
        return outcome_of_socket_error("send to");
    return static_cast<std::size_t>(sent);
}

std::optional<std::size_t> receive_with_descriptors(int socket, std::span<char> bytes,
                                                    std::vector<Descriptor>& descriptors) {
    iovec data{.iov_base = bytes.data(), .iov_len = bytes.size()};
    ControlData control;
    msghdr message{.msg_iov = &data,
                   .msg_iovlen = 1,
                   .msg_control = control.bytes.data(),
                   .msg_controllen = control.bytes.size()};
    const ssize_t received = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
    if (received < 0)
        return outcome_of_socket_error("receive from");

    for (cmsghdr* part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part)) {
        if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
            continue;
        for (std::size_t at = 0; CMSG_LEN(at) < part->cmsg_len; at += sizeof(int)) {
            int number = -1;
            std::memcpy(&number, CMSG_DATA(part) + at, sizeof number);
            descriptors.emplace_back(number);
        }
    }
    if ((message.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) != 0)
        throw Error("a message from another process is too long, or too many files are open");
    if (received == 0)
        return std::nullopt;
    return static_cast<std::size_t>(received);
}

} // namespace pixelmill
