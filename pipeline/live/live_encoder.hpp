#pragma once

#include "av/output/encoder_session.hpp"
#include "core/queue.hpp"
#include "core/sink.hpp"
#include "live/input_connection.hpp"

#include <thread>

namespace pixelmill {

/// Encodes a live stream once for any number of packet sinks, on a thread of its own, and only while one of
/// them wants packets. If it is too slow it drops frames, and delays no other output. Thread-safe.
class LiveEncoder final : public Sink {
public:
    LiveEncoder(std::string stream, EncodingSettings settings, AudioTrackGetter audio);
    ~LiveEncoder() override;

    [[nodiscard]] const EncodingSettings& settings() const { return encoding_.settings(); }
    void add(std::shared_ptr<PacketSink> packet_sink);
    /// Also finishes the sink.
    void remove(const std::shared_ptr<PacketSink>& packet_sink);
    /// A sink's status, with the encoder's dropped frames and error added.
    [[nodiscard]] OutputStatus status_of(PacketSink& packet_sink) const;

    [[nodiscard]] VideoFormat accept(const VideoFormat& offered) override;
    void write(const Frame& frame) override { items_.push(frame); }
    void write_packet(const PacketPtr& packet) override { items_.push_side_item(packet); }
    [[nodiscard]] bool idle() const override {
        return !in_demand_ && demand() == PacketSink::Demand::nothing;
    }
    /// Returns at once. The packet sinks are finished once the queued frames are encoded.
    void finish() override { items_.close(); }

private:
    void work();
    void encode_frame(const Frame& frame, std::unique_ptr<EncoderSession>& session);
    void send(const std::vector<LivePacket>& packets) const;
    [[nodiscard]] std::vector<std::shared_ptr<PacketSink>> packet_sinks() const;
    [[nodiscard]] PacketSink::Demand demand() const;
    void report(const std::string& error);

    OutputEncoding encoding_;
    const AudioTrackGetter audio_;
    Queue<Source::Item> items_{{.items = 8, .when_full = WhenFull::drop_oldest}};
    std::atomic<bool> in_demand_ = true; ///< At the latest frame. It takes one more to close the session.

    mutable std::mutex mutex_;
    std::vector<std::shared_ptr<PacketSink>> packet_sinks_;
    std::string error_;

    std::jthread thread_;
};

} // namespace pixelmill
