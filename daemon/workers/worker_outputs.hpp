#pragma once

#include "daemon/workers/channel.hpp"
#include "daemon/workers/links.hpp"
#include "daemon/workers/shared_frames.hpp"

#include <future>

namespace pixelmill {

/// In a worker: stands for a stream's sinks, which are in the supervisor, and sends all else that the stream
/// has to say. Thread-safe.
class WorkerOutputs {
public:
    WorkerOutputs(Channel channel, const Links& links);

    /// Its frames wait for the next `deliver`. It must not outlive this object.
    [[nodiscard]] std::shared_ptr<Sink> make_sink(const message::Output& output);
    void set_idle(std::vector<std::uint64_t> outputs);
    void take_answer(const message::Accept& answer);

    /// Adds the frames that the sinks have got since the last call, and sends it.
    void deliver(message::Delivery delivery);
    void reply(std::uint64_t request, const Frame& picture);
    void send(const message::FromStream& content) const { channel_.send(content); }
    /// Sends no more. A sink that waits for the supervisor's answer throws Error.
    void close();

private:
    class Proxy;

    VideoFormat ask(std::uint64_t output, VideoFormat offered);
    void add(const message::Output& output, Frame frame);

    const Channel channel_;
    const Links& links_;

    std::mutex frames_mutex_;
    FrameSender sender_;
    std::vector<std::pair<Frame, std::vector<std::uint64_t>>> frames_; ///< Each with the outputs that get it.

    std::mutex mutex_; ///< Never held while sending.
    std::vector<std::uint64_t> idle_;
    std::map<std::uint64_t, std::promise<message::Accept>> offers_;
    bool closed_ = false;
};

} // namespace pixelmill
