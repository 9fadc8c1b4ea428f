#pragma once

#include "av/output/output_muxer.hpp"
#include "core/queue.hpp"

#include <atomic>
#include <thread>

namespace pixelmill {

struct ContainerWriterOptions {
    std::optional<Time> segment; ///< A new container starts after this long.
    /// They are written before those that are sent, and the queue has that much more room.
    std::vector<LivePacket> first_packets;
    /// Called on the writer's thread with the time of each container that has been started.
    std::function<void(Time)> on_start;
};

/// Sends packets to a server, a device or a series of files, on a thread of its own. After a failure it
/// pauses and starts again at a keyframe, for ever.
class ContainerWriter final : public PacketSink {
public:
    /// Says where the next container goes. Called on the writer's thread. Throws Error.
    using NextTarget = std::function<OutputOptions()>;

    ContainerWriter(std::string stream, NextTarget next_target, ContainerWriterOptions options = {});
    /// Waits up to a second for the queued packets to be written.
    ~ContainerWriter() override;

    [[nodiscard]] Demand demand() override { return demand_; }
    void send(const LivePacket& packet) override;
    void finish() override { queue_.close(); }
    [[nodiscard]] OutputStatus status() override;
    /// Whether its thread has ended, after `finish`. Destroying it then takes no time.
    [[nodiscard]] bool ended();

private:
    void work(const std::stop_token& stop);
    void write_containers(const std::stop_token& stop);
    void report(const std::string& error);

    const std::string stream_;
    const NextTarget next_target_;
    const std::optional<Time> segment_;
    const std::function<void(Time)> on_start_;
    Queue<LivePacket> queue_;
    std::atomic<Demand> demand_ = Demand::keyframe;

    std::mutex mutex_;
    std::condition_variable ended_changed_;
    bool ended_ = false;
    bool skipping_ = true; ///< Until the next keyframe.
    OutputStatus status_{.working = false};

    std::jthread thread_;
};

} // namespace pixelmill
