#pragma once

#include "daemon/workers/channel.hpp"
#include "daemon/workers/shared_frames.hpp"

#include <thread>

namespace pixelmill {

/// In a worker: one input of a stream. Its thread takes what the supervisor sends, and decodes the packets.
class WorkerInput {
public:
    /// The thread calls these.
    struct Receiver {
        /// Whether a frame of this time would be filtered. Others only bring the decoder up to date.
        std::function<bool(Time)> wants;
        std::function<void(Frame, bool decoded_here)> take;
        /// A connection has ended.
        std::function<void(bool last)> end;
        /// The rest of this connection will be ignored.
        std::function<void(const message::InputFailed&)> fail;
    };

    /// `options` are for the decoders.
    WorkerInput(Channel channel, InputOptions options, GenerationTable& generations, Receiver receiver);
    WorkerInput(const WorkerInput&) = delete;
    WorkerInput& operator=(const WorkerInput&) = delete;
    ~WorkerInput() { stop(); }

    /// Waits for the thread to end.
    void stop();

    struct Call {
        Clock::time_point since;
        bool starting = false; ///< The decoder has given no frame yet.
    };
    /// The call to the decoder that is going on. Thread-safe.
    [[nodiscard]] std::optional<Call> busy() const;

private:
    void work();
    void handle(const message::NewBuffer& buffer) { frames_.add(buffer); }
    void handle(message::SharedFrame& shared);
    void handle(const message::VideoPacket& packet);
    void handle(const message::EndOfInput& end);
    /// Hands on the frames that the decoder still holds, and closes it.
    void finish_decoder();
    /// Calls `send`, and hands on the frames that result, at most `speed` times as fast as they play.
    void decode(const std::function<void()>& send, std::optional<double> speed);
    void hand_on(Frame frame, bool decoded_here, std::optional<double> speed);
    void set_busy(bool busy);

    Channel channel_;
    const InputOptions options_;
    const Receiver receiver_;
    FrameReceiver frames_;
    std::optional<PictureDecoder> decoder_;
    bool has_decoded_ = false;       ///< Whether this decoder has given a frame.
    bool failed_ = false;            ///< Whether this connection's decoder has failed.
    Time packet_time_{};             ///< Of the latest.
    Time frame_time_{};              ///< Of the latest frame that was handed on,
    Clock::time_point handed_on_at_; ///< and when that was.

    mutable std::mutex mutex_;
    std::optional<Call> busy_;

    std::stop_source stopping_;
    std::jthread thread_;
};

} // namespace pixelmill
