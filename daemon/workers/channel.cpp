#include "daemon/workers/channel.hpp"

#include "core/shared_memory.hpp"
#include "daemon/workers/archive.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>

namespace pixelmill {
namespace {

/// A socket holds little. So a message that is this long goes on in shared memory, whose descriptor comes
/// last.
constexpr std::size_t most_bytes_in_socket = 64 << 10;
/// A packet of lossless 8K video is smaller.
constexpr std::size_t most_message_bytes = 256 << 20;

} // namespace

std::pair<Channel, PassedFile> Channel::open() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw Error("cannot connect to a worker: {}", errno_text());
    return {Channel(Descriptor(ends[0])), std::make_shared<Descriptor>(ends[1])};
}

void Channel::refuse_when_full() const {
    fcntl(socket_.get(), F_SETFL, O_NONBLOCK);
}

template <typename Message>
bool Channel::send(const Message& message) const {
    archive::Writer writer;
    writer.write(message);
    const std::string_view bytes = writer.bytes;
    std::optional<SharedMemory> rest;
    if (bytes.size() > most_bytes_in_socket) {
        rest.emplace("pixelmill-message", bytes.size() - most_bytes_in_socket, SharedMemory::Access::read);
        std::memcpy(rest->bytes().data(), &bytes[most_bytes_in_socket], rest->bytes().size());
        writer.descriptors.push_back(rest->descriptor());
    }
    // One byte more than the socket's share says that the message goes on.
    const std::string_view start = bytes.substr(0, most_bytes_in_socket + 1);
    return send_with_descriptors(socket_.get(), start, writer.descriptors).value_or(0) > 0;
}

template <typename Message>
std::optional<Message> Channel::receive() {
    buffer_.resize(most_bytes_in_socket + 1);
    std::vector<Descriptor> descriptors;
    const auto size = receive_with_descriptors(socket_.get(), buffer_, descriptors);
    if (!size)
        return std::nullopt;
    if (*size <= most_bytes_in_socket)
        return archive::Reader({buffer_.data(), *size}, std::move(descriptors)).read<Message>();

    const SharedMemory rest(descriptors.empty() ? Descriptor() : std::move(descriptors.back()),
                            SharedMemory::Access::read);
    if (rest.bytes().size() > most_message_bytes)
        throw Error("a message has more than {} bytes", most_message_bytes);
    std::string whole(buffer_.data(), most_bytes_in_socket);
    whole.append(reinterpret_cast<const char*>(rest.bytes().data()), rest.bytes().size());
    return archive::Reader(whole, std::move(descriptors)).read<Message>();
}

bool Channel::wait_for(Time limit) const {
    pollfd socket{.fd = socket_.get(), .events = POLLIN};
    return poll(&socket, 1, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(limit).count())) >
           0;
}

void Channel::shut_down() const {
    shutdown(socket_.get(), SHUT_RDWR);
}

template bool Channel::send(const message::ToWorker&) const;
template std::optional<message::ToWorker> Channel::receive();
template bool Channel::send(const message::FromWorker&) const;
template std::optional<message::FromWorker> Channel::receive();
template bool Channel::send(const message::ToInput&) const;
template std::optional<message::ToInput> Channel::receive();
template bool Channel::send(const message::FromStream&) const;
template std::optional<message::FromStream> Channel::receive();

} // namespace pixelmill
