#include "daemon/outputs/frames_socket.hpp"

#include "av/wire_format.hpp"

namespace pixelmill {

FramesSocket::FramesSocket(Network& network, const Address& address, std::string pixels)
    : pixels_(std::move(pixels)),
      clients_(
          network, address,
          {.bytes = 32 << 20, .age = std::chrono::milliseconds(500), .when_full = WhenFull::drop_oldest}) {}

VideoFormat FramesSocket::accept(const VideoFormat& offered) {
    return wire::sent_as(offered, pixels_);
}

void FramesSocket::write(const Frame& frame) {
    index_to_sequence_ = std::max(index_to_sequence_, last_sequence_ + 1 - frame.properties.index);
    Frame numbered = frame;
    numbered.properties.index = last_sequence_ = frame.properties.index + index_to_sequence_;

    const wire::Header header = wire::write_header(numbered);
    const Message message{
        .head = {header.begin(), header.end()}, .body = wire::pixels_of(frame), .owner = frame.memory};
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
