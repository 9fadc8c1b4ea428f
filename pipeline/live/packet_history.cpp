#include "live/packet_history.hpp"

namespace pixelmill {

void PacketHistory::add(const LivePacket& packet) {
    if (packet.kind == LivePacket::Kind::keyframe && packet.time >= earliest_)
        groups_.emplace_back();
    if (groups_.empty())
        return;
    groups_.back().packets.push_back(packet);
    groups_.back().bytes += packet.bytes + packet_overhead;
    bytes_ += packet.bytes + packet_overhead;
    while (bytes_ > max_bytes)
        drop_oldest();
    drop_outdated();
}

void PacketHistory::forget_before(Time time) {
    while (groups_.size() > 1 && groups_[1].packets.front().time <= time)
        drop_oldest();
}

void PacketHistory::start_again_at(Time time) {
    while (!groups_.empty())
        drop_oldest();
    earliest_ = time;
}

bool PacketHistory::empty() {
    drop_outdated();
    return groups_.empty();
}

std::vector<LivePacket> PacketHistory::packets() {
    drop_outdated();
    std::vector<LivePacket> all;
    for (const Group& group : groups_)
        all.insert(all.end(), group.packets.begin(), group.packets.end());
    return all;
}

/// A chain is outdated no later than those that follow it, so only the oldest packets need a look.
void PacketHistory::drop_outdated() {
    while (!groups_.empty() && !groups_.front().packets.front().can_start())
        drop_oldest();
}

void PacketHistory::drop_oldest() {
    bytes_ -= groups_.front().bytes;
    groups_.pop_front();
}

} // namespace pixelmill
