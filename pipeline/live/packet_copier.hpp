#pragma once

#include "av/output/copy_session.hpp"
#include "core/sink.hpp"
#include "live/input_connection.hpp"

#include <mutex>

namespace pixelmill {

/// An output with `codec = "copy"`. It passes on the camera's own packets while that is allowed and possible,
/// and otherwise those of the encoder that it has been added to. It changes over at keyframes. Thread-safe.
class CopyingSink final : public PacketSink {
public:
    /// `format` is the name of the muxer behind `target`. It starts with copying forbidden.
    CopyingSink(std::string stream, std::shared_ptr<PacketSink> target, std::string format);

    /// Once it is forbidden, no packet of the camera passes, and those that have passed are outdated.
    void allow_copying(bool allowed);
    /// Whether its encoder must get the stream's frames.
    [[nodiscard]] bool needs_encoder() const;

    /// Takes a packet of the camera.
    void send_copy(LivePacket packet);
    /// Says that a picture of the input cannot be copied, and why.
    void cannot_copy(const std::string& cause);

    // For the encoder.
    [[nodiscard]] Demand demand() override;
    void send(const LivePacket& packet) override;
    void finish() override { target_->finish(); }
    [[nodiscard]] OutputStatus status() override;

private:
    /// What `target_` gets, or gets from the next keyframe on.
    enum class Feed { undecided, camera, encoder_soon, encoder };

    [[nodiscard]] bool encodes() const { return feed_ == Feed::encoder_soon || feed_ == Feed::encoder; }
    void fall_back(const std::string& cause);
    void pass_on(const LivePacket& packet);

    const std::string stream_;
    const std::shared_ptr<PacketSink> target_;
    const std::string format_;

    mutable std::mutex mutex_;
    bool allowed_ = false;
    Feed feed_ = Feed::undecided;
    Generation generation_;        ///< Of the copied packets.
    Time last_time_ = Time::min(); ///< Of the video that has been passed on.
};

/// Gives a live stream's input, as it comes and before it is decoded, to the outputs that copy it.
/// Thread-safe.
class PacketCopier final : public Sink {
public:
    explicit PacketCopier(AudioTrackGetter audio) : audio_(std::move(audio)) {}

    void set_sinks(std::vector<std::shared_ptr<CopyingSink>> sinks);

    [[nodiscard]] VideoFormat accept(const VideoFormat& offered) override { return offered; }
    void write(const Frame& frame) override;
    void write_packet(const PacketPtr& packet) override;
    /// Finishes the sinks that no encoder will finish.
    void finish() override;

private:
    const AudioTrackGetter audio_;
    std::mutex mutex_;
    std::vector<std::shared_ptr<CopyingSink>> sinks_;
    CopySession session_;
};

} // namespace pixelmill
