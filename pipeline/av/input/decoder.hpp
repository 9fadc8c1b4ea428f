#pragma once

#include "av/container_info.hpp"
#include "av/input/decoder_memory.hpp"
#include "av/input/input.hpp"
#include "av/libav_log.hpp"

#include <algorithm>
#include <deque>

namespace pixelmill {

struct DecoderOptions {
    /// Each frame comes out as soon as its packet is in. Otherwise threads work on several frames at once.
    bool low_delay = false;
    int threads = 0;               ///< 0 to suit the machine.
    bool hardware = false;         ///< Decode in hardware, if any can decode the track.
    bool decode_ahead = false;     ///< Keep the hardware busy with the next frames while one is downloaded.
    bool quiet = false;            ///< Keep the decoder's errors out of the log.
    std::optional<FramePool> pool; ///< Where to allocate the frames.
    std::string text_encoding;     ///< Of subtitles, as iconv names it. Empty for UTF-8.
};

/// What libav's callbacks reach through a decoder's `opaque`.
struct DecoderHooks : ConcealmentCount {
    explicit DecoderHooks(FramePool pool) : memory(std::move(pool)) {}
    DecoderMemory memory;
};

/// An open libavcodec decoder for `track`. Throws Error, naming `input`.
OwnedCodec open_decoder(const Track& track, std::string_view input, const DecoderOptions& options = {},
                        DecoderHooks* hooks = nullptr);

struct DecodedSubtitle : AVSubtitle {
    DecodedSubtitle() : AVSubtitle{} {}
    DecodedSubtitle(const DecodedSubtitle&) = delete;
    DecodedSubtitle& operator=(const DecodedSubtitle&) = delete;
    ~DecodedSubtitle() { avsubtitle_free(this); }
};

/// Decodes video or audio. Packets that do not decode are counted and skipped. When hardware fails,
/// software takes over from the last keyframe, so that no frame is lost.
class Decoder {
public:
    Decoder(Track track, std::string input, const DecoderOptions& options = {});

    /// Call it when `receive` has nothing more. A null packet ends the stream.
    void send(const AVPacket* packet);
    /// In host memory. Null when the decoder needs another packet, or has been drained.
    OwnedFrame receive();
    /// Says whether the frames of the packets that follow are wanted. If not, the decoder may leave out those
    /// that no other frame is made from.
    void want_frames(bool wanted);
    /// Forgets all packets, as a seek requires. The memory for frames and the counts stay, and so does the
    /// session with the hardware if the next keyframe allows it.
    void restart();
    /// Restarts with counts of zero. Returns false unless it can go on in hardware with this track.
    bool reuse_for(const Track& track);

    [[nodiscard]] bool in_hardware() const { return context_->hw_device_ctx != nullptr; }
    [[nodiscard]] std::int64_t concealed_frames() const {
        return std::max(flagged_frames_, hooks_.concealed.load());
    }
    /// Those whose errors were concealed, and those that were skipped.
    [[nodiscard]] std::int64_t bad_packets() const { return failures_ + concealed_frames(); }

private:
    void submit(const AVPacket* packet);
    void reopen();
    /// Begins at this packet if it is a keyframe.
    void resume(const AVPacket& packet);
    /// Flushing H.264's decoder would end its session. So the frames that it holds at the end of the stream
    /// are pushed out by fillers: copies of an IDR picture, whose own frames are dropped. This sends one.
    void drain();
    void forget_up_to(std::int64_t pts);
    void handle_failure(int code);
    void fall_back(std::string_view reason);
    /// Null if the frame is not to be handed on.
    OwnedFrame check_frame(OwnedFrame frame);

    const Track track_;
    const std::string input_;
    DecoderOptions options_;
    std::int64_t failures_ = 0;
    std::int64_t flagged_frames_ = 0;
    DecoderHooks hooks_;
    OwnedCodec context_;

    /// The packets since the last keyframe, in case software must take over. A null packet is the end.
    std::deque<OwnedPacket> recent_;
    std::deque<OwnedPacket> replay_;
    std::int64_t delivered_ = AV_NOPTS_VALUE; ///< The time of the latest frame from hardware.

    OwnedPacket idr_;         ///< The latest IDR picture of H.264, unless libavcodec has been flushed since.
    std::int64_t drains_ = 0; ///< How often the stream has ended, or been restarted.
    int fillers_left_ = 0;    ///< The most that the current drain may still send.
    bool resuming_ = false;   ///< Hardware is waiting for a keyframe to begin at.
};

/// The kept decoder, if it can go on with this track, or else a new one. `kept` may be null.
std::shared_ptr<Decoder> decoder_for(KeptDecoder* kept, const Track& video, const std::string& name,
                                     const DecoderOptions& options);

} // namespace pixelmill
