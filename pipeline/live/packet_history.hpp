#pragma once

#include "av/output/packet_sink.hpp"

#include <deque>
#include <vector>

namespace pixelmill {

/// The latest packets of a live stream, from a keyframe on. It holds no picture from before a change of the
/// stream's chain, which may have added a mask. Not thread-safe.
class PacketHistory {
public:
    /// Beyond this, the oldest packets go, however recent they are.
    static constexpr std::size_t max_bytes = 64 << 20;
    /// What a packet counts for besides its data.
    static constexpr std::size_t packet_overhead = 1024;

    void add(const LivePacket& packet);
    /// Keeps the packets from the last keyframe that is not later than `time`.
    void forget_before(Time time);
    /// Drops all packets, and takes none until a keyframe that is not earlier than `time`.
    void start_again_at(Time time);

    [[nodiscard]] bool empty();
    /// The oldest comes first.
    [[nodiscard]] std::vector<LivePacket> packets();

private:
    /// A keyframe and the packets up to the next.
    struct Group {
        std::vector<LivePacket> packets;
        std::size_t bytes = 0;
    };

    void drop_outdated();
    void drop_oldest();

    std::deque<Group> groups_;
    std::size_t bytes_ = 0;
    Time earliest_ = Time::min();
};

} // namespace pixelmill
