// Video that one process demuxes and another decodes. Nothing here needs libav's headers.
#pragma once

#include "av/input/input.hpp"

namespace pixelmill {

struct Track;

struct DecodingNeeds {
    std::string name; ///< Of the input, for messages.
    bool low_delay = false;
    /// For how long packets may give no frame, before the first frame and after it.
    Time first_frame_timeout{};
    Time frame_timeout{};
};

/// What a decoder needs to know of its track, as plain values.
struct TrackFields {
    DecodingNeeds needs;
    std::vector<std::int64_t> codec; ///< The numbers of libav's codec parameters.
    std::string extradata;
    Rational frame_rate;
    Rational sample_aspect;
    std::map<std::string, std::string> metadata;
    std::map<int, std::string> side_data;
};

struct PacketFields {
    std::string bytes;
    int flags = 0;
    std::map<int, std::string> side_data;
    std::optional<Time> shown_after; ///< See CodedPicture.
};

/// The `memory` of a frame that is not yet decoded, and so has no pixels. Such frames come in the order of
/// decoding, and their time is that of decoding.
struct CodedPicture final : FrameMemory {
    /// The same for all pictures of one connection.
    std::shared_ptr<const Track> track;
    std::shared_ptr<const TrackFields> track_fields;

    PacketPtr packet;                ///< Its own times are on the input's clock.
    std::optional<Time> shown_after; ///< From the frame's time until it is shown, if the input says.
    std::size_t bytes = 0;
    int reordering = 0; ///< How many more pictures the decoder takes before it gives the first.
    bool keyframe = false;
    /// It leads up to the first picture of a file that was cut between keyframes. Such packets take no time:
    /// they have that of the first one after them.
    bool lead_in = false;

    [[nodiscard]] PacketFields packet_fields() const;
};

/// Null unless the frame is not yet decoded.
inline const CodedPicture* coded_picture_of(const Frame& frame) {
    return dynamic_cast<const CodedPicture*>(frame.memory.get());
}

/// Makes the frames of one connection from its packets.
class CodedTrack {
public:
    CodedTrack(const Track& track, DecodingNeeds needs);

    /// The frame's format is only a guess, from what the track states.
    [[nodiscard]] Frame frame_of(PacketPtr packet, const FrameProperties& properties,
                                 std::optional<Time> shown_after, bool lead_in) const;

private:
    std::shared_ptr<const Track> track_;
    std::shared_ptr<const TrackFields> fields_;
    VideoFormat format_;
};

/// Decodes the pictures of one connection. Its functions throw Error.
class PictureDecoder {
public:
    /// Of `options`, it uses those that concern decoding.
    PictureDecoder(const TrackFields& track, const InputOptions& options);
    PictureDecoder(const PictureDecoder&) = delete;
    PictureDecoder& operator=(const PictureDecoder&) = delete;
    ~PictureDecoder();

    /// Call these when `receive` has nothing more. `properties` are those of the packet's frame.
    void send(const PacketFields& fields, const FrameProperties& properties);
    void send_end();
    /// The frames come in the order in which they are shown, with rising times.
    std::optional<Frame> receive();

private:
    struct State;
    std::unique_ptr<State> state_;
};

} // namespace pixelmill
