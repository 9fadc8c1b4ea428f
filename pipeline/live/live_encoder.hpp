#pragma once

#include "av/output/live_encoding.hpp"
#include "av/output/packet_sink.hpp"
#include "core/queue.hpp"
#include "core/sink.hpp"
#include "live/input_connection.hpp"

#include <thread>

namespace pixelmill {

/// Encodes a live stream once for any number of outlets, on a thread of its own, and only while one of them
/// wants packets. If it is too slow it loses frames, and delays no other sink. Thread-safe.
class LiveEncoder final : public Sink {
public:
    LiveEncoder(std::string stream, LiveEncoding encoding, AudioTrackGetter sound);
    ~LiveEncoder() override;

    [[nodiscard]] const LiveEncoding& encoding() const { return encoding_; }
    void add(std::shared_ptr<PacketSink> packet_sink);
    /// Finishes the outlet.
    void remove(const std::shared_ptr<PacketSink>& packet_sink);
    /// An outlet's status, with the encoder's own trouble.
    [[nodiscard]] OutputStatus status_of(PacketSink& packet_sink) const;

    [[nodiscard]] VideoFormat accept(const VideoFormat& offered) override;
    void write(const Frame& frame) override { items_.push(frame); }
    void carry(const PacketPtr& packet) override { items_.push_side_item(packet); }
    /// Returns at once. The outlets are finished after the frames that are waiting.
    void finish() override { items_.close(); }

private:
    class Session;

    void work();
    void take(const Frame& frame, std::unique_ptr<Session>& session);
    [[nodiscard]] std::vector<std::shared_ptr<PacketSink>> packet_sinks() const;
    [[nodiscard]] PacketSink::Demand demand() const;
    void report(const std::string& error);

    const std::string stream_;
    const LiveEncoding encoding_;
    const AudioTrackGetter sound_;
    Queue<Source::Item> items_{{.items = 8, .when_full = WhenFull::drop_oldest}};

    mutable std::mutex mutex_;
    std::vector<std::shared_ptr<PacketSink>> packet_sinks_;
    std::optional<VideoFormat> held_;
    std::string error_;

    std::jthread thread_;
};

} // namespace pixelmill
