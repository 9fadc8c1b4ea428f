#pragma once

#include "daemon/workers/remote_stream.hpp"
#include "daemon/workers/side_feed.hpp"
#include "daemon/workers/worker_pool.hpp"
#include "live/live_source.hpp"
#include "stream/frame_dropping.hpp"

namespace pixelmill {

/// A chain that has passed its trials, in the form in which a worker gets it.
struct RunnableChain {
    std::vector<message::TriedFilter> filters;
    WorkerNeeds needs;
    std::vector<SideInputAddress> side_inputs;
};

struct StreamRunnerStatus {
    StreamStats stats; ///< The counts and stage times are summed over restarts.
    std::string error; ///< Why the chain does not run.
    bool finished = false;
    int worker = 0;                                  ///< Its process, or 0.
    std::string last_failure;                        ///< Of a worker that it ran in,
    std::chrono::system_clock::time_point failed_at; ///< and when that was.
    bool at_fault = false; ///< It caused that failure, and stays out of workers until it is started anew.
};

/// In the supervisor: keeps one stream running in whichever worker it belongs in. The connection to the input
/// and the sinks stay here, and outlive any worker. While the chain cannot run, the sinks get "no signal",
/// and nothing from the camera.
class StreamRunner final : public std::enable_shared_from_this<StreamRunner>, private RemoteStream::Listener {
public:
    struct Input {
        InputOpener opener;
        /// Gets the input as it comes, before it is decoded and whether or not the chain runs.
        std::shared_ptr<Sink> sink;
        Decoding decoding = Decoding::automatic;
        std::optional<std::string> parent; ///< The stream that it reads,
        std::uint64_t link = 0;            ///< and the number with which it attaches its sink there.
    };

    struct Settings {
        std::optional<RunnableChain> chain; ///< Without one there is only "no signal".
        std::optional<double> fps;
        bool disabled = false; ///< No worker gets its packets either.
    };

    /// A chain that a worker has planned, and the stream in that worker.
    struct Prepared;

    /// Says how to connect to a side input that is a URL or a stream. See message::Output for the link.
    using SideConnector = std::function<InputOpener(const SideInputAddress&, std::uint64_t link)>;

    /// The pool calls the runner until `close`.
    static std::shared_ptr<StreamRunner> create(WorkerPool& pool, const std::string& name,
                                                SideConnector connect);
    /// Use `create`.
    StreamRunner(WorkerPool& pool, std::string name, SideConnector connect);
    StreamRunner(const StreamRunner&) = delete;
    StreamRunner& operator=(const StreamRunner&) = delete;
    ~StreamRunner() override;

    // One thread at a time calls these. None waits for a build, or for more than a second for a worker.
    /// Stops, and replaces the input, which `start` then connects to. No frame of the old one is filtered
    /// afterwards.
    void connect(Input input);
    /// Starts, or starts again.
    void start(Settings settings);
    /// Changes the chain between two frames. If the chain cannot run, there is "no signal".
    void set_chain(RunnableChain chain, const std::shared_ptr<const Prepared>& prepared);
    /// The sinks get nothing until the next `start`.
    void stop();
    /// Ends the input, and tells the sinks, and any that come later, that no frame will follow.
    void close();

    // The rest is thread-safe.
    /// See message::Output for `link`. The result is answered once the worker has planned for the sink.
    std::optional<RemoteStream::Request> attach(const std::shared_ptr<Sink>& sink, std::uint64_t link = 0);
    void detach(const std::shared_ptr<Sink>& sink);
    /// Plans `chain` for the camera's frames, if any are coming, in the worker that would run it. Throws
    /// Error if it cannot run on them.
    std::shared_ptr<const Prepared> prepare(const RunnableChain& chain);
    /// The input's latest frame after the first `count` filters of the chain that runs. Nothing if the worker
    /// has no such frame. Throws Error.
    std::optional<Frame> take_picture(RunnableChain chain, std::size_t count, PreviewOptions options);
    /// Without a worker they are lost, as their frame is.
    void post_boxes(message::PostBoxes boxes) const;
    /// Waits until the worker, if there is one, has opened its device.
    void wait_for_worker(const std::stop_token& stop) const;

    [[nodiscard]] const std::shared_ptr<LiveSource>& source() const { return source_; }
    /// Never waits for a worker.
    [[nodiscard]] StreamRunnerStatus status() const;

    // For the pool.
    void tick();
    void worker_failed(const WorkerProcess& worker, const std::string& cause, Time pause, bool at_fault);
    [[nodiscard]] std::shared_ptr<WorkerProcess> worker() const;
    /// Of the input or the output, whichever is larger.
    [[nodiscard]] std::size_t frame_area() const;

private:
    std::shared_ptr<const Prepared> prepare_once(const RunnableChain& chain);
    void take_input(const Source::Item& item);
    void end_input(bool last);
    void delivered(const RemoteStream& from, message::Delivery& report,
                   const RemoteStream::Frames& frames) override;
    void chain_failed(const RemoteStream& from, const message::ChainFailed& failure) override;
    void input_failed(const RemoteStream& from, const message::InputFailed& failure) override;
    void open_side_input(const message::OpenSideInput& request) override;
    void finished(const RemoteStream& from) override;
    void finish_sinks();
    void tick_side_inputs();
    void report_idle_sinks();

    // Call these with `mutex_` locked.
    /// Opens the stream in a worker, and runs the chain, as far as that is due.
    void advance();
    /// Moves the stream without a break, once the other worker is ready for it.
    void advance_move();
    std::shared_ptr<RemoteStream> open_in(std::shared_ptr<WorkerProcess> worker);
    void allow_side_inputs();
    void leave_unsuitable_worker();
    void replace_remote(std::shared_ptr<RemoteStream> remote);
    void discard(std::shared_ptr<RemoteStream> remote);
    void abandon_move();
    [[nodiscard]] message::Run run_command(std::uint64_t prepared = 0);
    void fail(const std::string& error);
    void end_run();

    WorkerPool& pool_;
    const std::string name_;
    const SideConnector connect_side_input_;
    InputFeed feed_;
    SinkSet sinks_;

    mutable std::mutex mutex_;
    Input input_;
    std::optional<Settings> settings_; ///< Nothing while it is stopped.
    Generation generation_;
    std::shared_ptr<RemoteStream> remote_;
    bool running_ = false; ///< Whether `remote_` has been told to run the chain, and has not failed.
    std::shared_ptr<RemoteStream> moving_to_;
    std::optional<RemoteStream::Request> move_planned_;
    Clock::time_point move_at_;                            ///< No move begins earlier.
    std::vector<std::shared_ptr<RemoteStream>> discarded_; ///< `tick` destroys them, with no lock held.
    Backoff backoff_;
    Clock::time_point started_at_; ///< Of the latest attempt to run.
    Clock::time_point retry_at_;
    bool input_ended_ = false;
    bool counts_anew_ = true; ///< The next run's first frame has the index 0.

    /// What a worker may ask for: those of the chain, and of the chains that have been prepared since.
    std::set<SideInputAddress> side_addresses_;
    std::vector<std::shared_ptr<SideFeed>> side_feeds_;

    bool blank_ = false; ///< Whether the sinks get "no signal" for each frame.
    std::optional<RateLimit> blank_rate_;
    StreamRunnerStatus status_; ///< Its stats are those of the runs that have ended.
    std::uint64_t run_ = 0;
    StreamStats run_stats_;
    std::optional<message::DecodingReport>
        decoded_; ///< The latest from `remote_`, unless that has just taken over.

    const std::shared_ptr<LiveSource> source_;
};

} // namespace pixelmill
