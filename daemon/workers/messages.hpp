// All that the supervisor and a worker say to each other. There are three kinds of channel:
//
//   control   one for each worker   ToWorker: commands           FromWorker: its health
//   input     one for each input    ToInput: packets or frames
//   stream    one for each stream                                FromStream: frames, answers, failures
//
// The supervisor never waits to send, and checks what it receives. To add a message, add an aggregate to one
// of the variants, and a function that handles it.
#pragma once

#include "av/input/coded_picture.hpp"
#include "core/files.hpp"
#include "daemon/workers/confinement.hpp"
#include "filter/check/inspection.hpp"
#include "filter/parse/source_text.hpp"
#include "filter/side_input.hpp"
#include "live/previews.hpp"
#include "stream/stream.hpp"

#include <variant>

namespace pixelmill {

/// A field of this type gives the other process a descriptor of its own for the same file.
using PassedFile = std::shared_ptr<Descriptor>;

namespace message {

// Frames, in either direction. See shared_frames.hpp.

struct NewBuffer {
    std::uint64_t number = 0;
    PassedFile memory;
};

struct SharedFrame {
    VideoFormat format;
    FrameProperties properties;
    SideData side_data;
    std::optional<std::uint64_t> buffer; ///< Holds the packed pixels, if the frame has any.
};

// An input.

struct VideoPacket {
    std::optional<TrackFields> new_track; ///< This packet and those that follow need a new decoder.
    PacketFields packet;
    FrameProperties properties;
    Clock::time_point arrived_at; ///< In the supervisor.
};

/// The connection to the input has ended.
struct EndOfInput {
    bool last = false; ///< No other will follow.
};

// Commands. The worker carries out those that change a stream in the order in which they come.

/// A filter as the supervisor has read and tried it. Its file may have changed since.
struct TriedFilter {
    std::string name;
    std::optional<SourceText> source; ///< Nothing for a built-in.
    std::filesystem::path folder;
    Filter::Values values;
    Findings findings;
};

/// The first message to a worker.
struct Setup {
    DeviceChoice device;
    int log_level = 0;
    Confinement confinement;
};

/// The stream starts to decode, and filters nothing until `Run`.
struct Open {
    std::string name;
    Decoding decoding = Decoding::automatic;
    /// If a stream in the same worker has an output with this link, that output's frames are the input.
    std::uint64_t link = 0;
    PassedFile input_channel;
    PassedFile stream_channel;
};

struct Close {};

struct Output {
    std::uint64_t number = 0;
    bool wants_pictures = true;
    std::uint64_t link = 0; ///< See Open. 0 unless the output is another stream's input.
};

struct SetOutputs {
    std::vector<Output> outputs;
};

/// These outputs get no frames until the next such message. On a GPU, each would cost a copy. See Sink::idle.
struct SetIdle {
    std::vector<std::uint64_t> outputs;
};

/// Plans a chain, and runs nothing.
struct Prepare {
    std::vector<TriedFilter> chain;
    VideoFormat input;
};

/// Starts to filter, or changes the chain between two frames.
struct Run {
    std::vector<TriedFilter> chain;
    std::uint64_t prepared = 0; ///< The request that has planned this chain, if any.
    std::uint64_t generation = 0;
    std::vector<std::uint64_t> current_generations; ///< Of all streams.
    // These apply only at a start.
    std::optional<double> fps;
    std::int64_t first_index = 0;
    Time after{}; ///< Frames up to this time have gone out already.
};

/// Ends the filtering. The stream goes on decoding.
struct Stop {};

/// Passes the latest frame of the input through a chain of its own.
struct TakePicture {
    std::vector<TriedFilter> chain;
    PreviewOptions options;
};

/// See Stream::post_boxes.
struct PostBoxes {
    Time time{};
    std::vector<Box> boxes;
};

/// Answers an Offer.
struct Accept {
    std::uint64_t offer = 0;
    VideoFormat format;
    std::string error;
};

struct Command {
    std::uint64_t stream = 0;
    std::uint64_t request = 0; ///< Unless it is 0, the worker sends a Reply when it has done the action.
    std::variant<Open, Close, SetOutputs, SetIdle, Prepare, Run, Stop, TakePicture, PostBoxes, Accept> action;
};

// What a stream sends.

/// Totals since Open.
struct DecodingReport {
    std::int64_t frames = 0;
    Time processor_time{};
    std::optional<VideoFormat> format; ///< Of the latest frame,
    Time time{};                       ///< and its time.
};

struct OutputFrame {
    std::vector<std::uint64_t> outputs;
    SharedFrame frame;
};

/// Sent for each filtered frame, and now and then while there is none.
struct Delivery {
    DecodingReport decoding;
    std::uint64_t run = 0; ///< `stats` start again when this number changes.
    StreamStats stats;
    std::vector<OutputFrame> frames;
};

/// Asks a sink which format it wants. See Sink::accept.
struct Offer {
    std::uint64_t number = 0;
    std::uint64_t output = 0;
    VideoFormat format;
};

struct Failure {
    std::string text;
    bool usage = false; ///< It is a UsageError.

    static Failure of(const std::exception& error);
    [[nodiscard]] std::exception_ptr exception() const;
};

struct Reply {
    std::uint64_t request = 0;
    std::optional<Failure> failure;
    std::optional<SharedFrame> picture;
};

/// The stream filters no more until the next Run.
struct ChainFailed {
    std::uint64_t generation = 0;
    std::string error;
};

/// The input's packets, from this time on, cannot be decoded.
struct InputFailed {
    Time time{};
    std::string error;
};

/// Asks for a connection to a URL or a stream that the chain reads. It lasts until the channel is closed.
struct OpenSideInput {
    SideInputAddress address;
    std::uint64_t link = 0; ///< See Open.
    PassedFile input_channel;
};

/// The input's last frame has been delivered.
struct Finished {};

// A worker's health.

/// It has opened its device.
struct Ready {
    std::string device_name;
    std::string identity; ///< See Engine::identity.
    bool on_cpu = false;
    std::vector<std::string> advice; ///< On the drivers of graphics cards that it could not use.
};

struct Heartbeat {};

/// It cannot go on.
struct Fatal {
    Failure cause;
    bool of_device = true; ///< The device has failed or hung, and not a decoder.
};

using ToWorker = std::variant<Setup, Command>;
using FromWorker = std::variant<Ready, Heartbeat, Fatal>;
using ToInput = std::variant<NewBuffer, SharedFrame, VideoPacket, EndOfInput>;
using FromStream =
    std::variant<NewBuffer, Delivery, Offer, Reply, ChainFailed, InputFailed, OpenSideInput, Finished>;

} // namespace message

std::vector<message::TriedFilter> describe_tried(const Chain& chain, const std::vector<Findings>& findings);
/// The inverse, which also tells the engine what the trials have found. Throws UsageError.
Chain restore_chain(const Engine& engine, const std::vector<message::TriedFilter>& filters);

} // namespace pixelmill
