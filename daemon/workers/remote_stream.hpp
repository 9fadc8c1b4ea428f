#pragma once

#include "core/error.hpp"
#include "daemon/workers/input_feed.hpp"
#include "daemon/workers/sink_set.hpp"
#include "daemon/workers/worker_process.hpp"

#include <future>

namespace pixelmill {

/// In the supervisor: a stream in one worker. Its thread takes what that stream sends. A message that makes
/// no sense ends the worker. Thread-safe.
class RemoteStream {
public:
    /// The stream has been closed, or its worker has ended, before a request was answered.
    class Ended : public Error {
    public:
        Ended() : Error("the stream's worker has ended; try again") {}
    };

    /// Frames with the numbers of the outputs that get them.
    using Frames = std::vector<std::pair<Frame, std::vector<std::uint64_t>>>;

    /// The thread calls these.
    class Listener {
    public:
        virtual ~Listener() = default;
        virtual void delivered(const RemoteStream& from, message::Delivery& report, const Frames& frames) = 0;
        virtual void chain_failed(const RemoteStream& from, const message::ChainFailed& failure) = 0;
        virtual void input_failed(const RemoteStream& from, const message::InputFailed& failure) = 0;
        virtual void open_side_input(const message::OpenSideInput& request) = 0;
        virtual void finished(const RemoteStream& from) = 0;
    };

    /// All must outlive the stream.
    struct Context {
        InputFeed& feed;
        SinkSet& sinks;
        GenerationTable& generations;
        Listener& listener;
    };

    using Action = decltype(message::Command::action);

    struct Request {
        std::uint64_t number = 0;
        /// Gives the reply's picture, if it has one. Throws Error if the action fails, and Ended.
        std::shared_future<std::optional<Frame>> reply;

        [[nodiscard]] bool answered_within(Time limit) const {
            return reply.wait_for(limit) == std::future_status::ready;
        }
    };

    /// Adds the channels to `open`, and sends it. Throws Error.
    RemoteStream(std::shared_ptr<WorkerProcess> worker, message::Open open, const Context& context);
    RemoteStream(const RemoteStream&) = delete;
    RemoteStream& operator=(const RemoteStream&) = delete;
    /// Waits for the thread, so hold no lock that the listener takes.
    ~RemoteStream() { close(); }

    // These never wait.
    void send(Action action) const { worker_->send({.stream = number_, .action = std::move(action)}); }
    Request request(Action action);
    /// Tells the worker which outputs are idle, if that has changed.
    void set_idle(std::vector<std::uint64_t> outputs);
    void close();

    [[nodiscard]] bool usable() const { return !closed_ && !worker_->failure(); }
    [[nodiscard]] const std::shared_ptr<WorkerProcess>& worker() const { return worker_; }

private:
    RemoteStream(std::shared_ptr<WorkerProcess> worker, message::Open open, const Context& context,
                 std::pair<Channel, PassedFile> channel);

    void work();
    void handle(const message::NewBuffer& buffer) { frames_.add(buffer); }
    void handle(message::Delivery& delivery);
    void handle(const message::Offer& offer) const;
    void handle(message::Reply& reply);
    void handle(const message::ChainFailed& failure) const { context_.listener.chain_failed(*this, failure); }
    void handle(const message::InputFailed& failure) const { context_.listener.input_failed(*this, failure); }
    void handle(const message::OpenSideInput& request) const { context_.listener.open_side_input(request); }
    void handle(const message::Finished& /*finished*/) const { context_.listener.finished(*this); }
    void fail_requests();

    const std::shared_ptr<WorkerProcess> worker_;
    const Context context_;
    const std::uint64_t number_ = unique_number();
    Channel channel_;
    FrameReceiver frames_;
    std::atomic<bool> closed_ = false;

    std::mutex mutex_;
    std::map<std::uint64_t, std::promise<std::optional<Frame>>> requests_;
    bool ended_ = false;
    std::vector<std::uint64_t> idle_;

    std::jthread thread_;
};

} // namespace pixelmill
