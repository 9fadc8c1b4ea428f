#pragma once

#include "core/sink.hpp"
#include "media/live/item_buffer.hpp"

namespace pixelmill {

/// A sink from which another thread takes a stream's latest filtered frames.
class Tap final : public Sink {
public:
    using Wish = std::function<VideoFormat(const VideoFormat& offered)>;

    /// Holds up to `frames` frames, in the format that `wish` asks for.
    Tap(Wish wish, std::size_t frames) : wish_(std::move(wish)), items_(frames) {}

    [[nodiscard]] VideoFormat accept(const VideoFormat& offered) override { return wish_(offered); }
    void write(const Frame& frame) override { items_.push(frame); }
    void carry(const PacketPtr& packet) override { items_.push(packet); }
    void finish() override { items_.close(); }

    [[nodiscard]] ItemBuffer& items() { return items_; }

private:
    Wish wish_;
    ItemBuffer items_;
};

} // namespace pixelmill
