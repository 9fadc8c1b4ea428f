#pragma once

#include "daemon/workers/task_thread.hpp"
#include "daemon/workers/worker_input.hpp"
#include "daemon/workers/worker_outputs.hpp"
#include "live/live_side_inputs.hpp"

#include <deque>

namespace pixelmill {

/// In a worker: one stream, from its packets to its finished frames.
///
/// Besides the threads of its input and its Stream, it has two that exist only while they have work. One
/// carries out the commands that change the stream. The other answers questions, so that a long build for a
/// chain that is only being checked holds up no change.
class WorkerStream {
public:
    /// What the streams of a worker share.
    struct Context {
        Engine& engine;
        GenerationTable& generations;
        std::atomic<std::int64_t>& software_pixels; ///< See InputOptions.
        Links& links;
        /// Called when a chain has failed for a reason that may be the device's.
        std::function<void()> check_device;
    };

    WorkerStream(Context context, const message::Open& open);

    /// Never waits.
    void handle(message::Command command);
    /// Whether it has been closed, and can be destroyed without waiting.
    [[nodiscard]] bool closed() const { return closing_ && changes_.idle() && questions_.idle(); }

    [[nodiscard]] const std::string& name() const { return name_; }
    /// Since when a frame has been waiting for the device.
    [[nodiscard]] std::optional<Clock::time_point> on_device_since() const;
    [[nodiscard]] const WorkerInput& input() const { return input_; }

private:
    void post(TaskThread& thread, std::uint64_t request, std::function<void()> action);
    void set_outputs(const message::SetOutputs& command);
    void prepare(std::uint64_t request, const message::Prepare& command);
    void run(const message::Run& command);
    /// Returns false if no stream is running.
    bool change_chain(const message::Run& command);
    void start(const message::Run& command);
    void filter(Stream& stream, const std::stop_token& stop);
    void stop();
    void take_picture(std::uint64_t request, const message::TakePicture& command);

    // Call these with `mutex_` locked.
    void take(Frame frame, bool decoded_here);
    void push(Frame frame, bool decoded_here);
    [[nodiscard]] message::Delivery report();
    [[nodiscard]] std::vector<std::shared_ptr<Sink>> sinks() const;

    [[nodiscard]] WorkerInput::Receiver input_receiver();
    [[nodiscard]] InputOptions decoder_options(Decoding decoding) const;
    [[nodiscard]] InputOpener side_input_opener(const SideInputAddress& address);
    bool take_forwarded(const Frame& frame);

    const Context context_;
    const std::string name_;
    WorkerOutputs outputs_;
    LiveSideInputs side_inputs_;
    std::atomic<bool> closing_ = false;

    mutable std::mutex mutex_;
    std::map<std::uint64_t, std::shared_ptr<Sink>> sinks_;
    std::shared_ptr<Stream> stream_;
    bool running_ = false; ///< False once `stream_` has failed.
    std::optional<Clock::time_point> stopping_since_;
    std::uint64_t run_ = 0;
    std::uint64_t generation_ = 0;
    std::pair<std::uint64_t, std::shared_ptr<const PlannedChain>> prepared_; ///< With its request.
    Time after_ = Time::min();                                               ///< Of the latest frame pushed.
    std::optional<Frame> latest_;
    Clock::time_point forwarded_at_; ///< When a frame last came from another stream of this worker.
    /// While nothing is filtered, the newest few frames wait, each with whether it was decoded here.
    std::deque<std::pair<Frame, bool>> backlog_;
    bool ended_ = false;
    message::DecodingReport decoding_;
    Clock::time_point reported_at_;

    std::jthread filtering_;
    WorkerInput input_;
    std::shared_ptr<void> link_;
    TaskThread changes_;
    TaskThread questions_;
};

} // namespace pixelmill
