#include "daemon/outputs/frames_socket.hpp"

namespace pixelmill {

FramesSocket::FramesSocket(Network& network, const Address& address, std::string pixels)
    : FramesSink(std::move(pixels)),
      clients_(
          network, address,
          {.bytes = 32 << 20, .age = std::chrono::milliseconds(500), .when_full = WhenFull::drop_oldest}) {}

void FramesSocket::send(const Frame& frame, const wire::Header& header,
                        std::span<const std::uint8_t> pixels) {
    const Message message{.head = {header.begin(), header.end()}, .body = pixels, .owner = frame.memory};
    auto readers = clients_.readers();
    if (frame.side_data.generation.outdated())
        std::erase_if(readers, [&](const auto& reader) { return !started_.contains(reader); });
    for (const auto& reader : readers)
        dropped_ += reader->send(message);
    started_ = {readers.begin(), readers.end()};
}

OutputStatus FramesSocket::status() const {
    return {.readers = static_cast<int>(clients_.readers().size()), .dropped = dropped_};
}

} // namespace pixelmill
