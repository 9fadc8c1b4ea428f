#pragma once

#include "daemon/outputs/output_set.hpp"
#include "daemon/supervisor/loaded_stream.hpp"
#include "live/previews.hpp"

namespace pixelmill {

struct StreamStatus {
    std::string name;
    std::shared_ptr<const LoadedStream> loaded;
    LiveSourceStatus source;
    StreamRunnerStatus runner;
    std::vector<std::pair<OutputSettings, OutputStatus>> outputs;
    double rate = 0;          ///< Frames out in the last second.
    std::string reload_error; ///< Why the latest change to its files was not applied.

    /// connecting, live, down, finished, failed or disabled.
    [[nodiscard]] std::string_view state() const;
    /// Its most serious error, or an empty text.
    [[nodiscard]] std::string error() const;
    [[nodiscard]] std::int64_t dropped() const { return runner.stats.frames_dropped; }
    [[nodiscard]] int readers() const;
};

/// One stream of the daemon: its input, chain, outputs and previews.
class LiveStream {
public:
    struct Context {
        using Finder = std::function<std::shared_ptr<LiveStream>(const std::string&)>;

        WorkerPool& workers;
        Network& network;
        EventHub& events;
        std::filesystem::path folder; ///< Where relative paths start.
        std::filesystem::path state_dir;
        /// Finds the stream behind `stream:NAME`. Thread-safe. Throws Error.
        Finder find;
    };

    /// Throws Error if an output cannot be opened.
    LiveStream(std::string name, Context context, LoadedStream loaded);

    using Prepared = std::shared_ptr<const StreamRunner::Prepared>;

    // One thread at a time calls these four.
    /// Applies the settings that differ. A chain that cannot run gives "no signal", so call `prepare`
    /// first. Open the sockets of new outputs beforehand, so that opening them cannot fail halfway.
    void apply(LoadedStream loaded, const Prepared& prepared);
    /// Filters no frame until the next `apply`.
    void pause() {
        runner_->stop();
        paused_ = true;
    }
    /// Connects to the input again, and plays a file from its start.
    void reconnect();
    /// Ends its threads.
    void stop();

    // The rest is thread-safe.
    /// Closes recordings and connections.
    void finish_outputs() const { outputs_.finish(); }
    /// Plans a chain for `apply`. Throws Error if it cannot run on the frames that are coming.
    Prepared prepare(const RunnableChain& chain) { return runner_->prepare(chain); }
    void set_reload_error(const std::string& reload_error);
    void post_boxes(Time time, std::vector<Box> boxes) const {
        runner_->post_boxes({time, std::move(boxes)});
    }
    /// Expires previews and viewers, gives copies the encoders that they need, and measures the frame rate.
    /// Call it a few times a second.
    void housekeep();

    [[nodiscard]] std::shared_ptr<const LoadedStream> loaded() const;
    /// Never waits for a worker.
    [[nodiscard]] StreamStatus status() const;
    [[nodiscard]] std::shared_ptr<Preview> preview(PreviewOptions options) { return previews_.open(options); }
    /// Serves fragmented MP4 to a reader. Returns false if the stream has ended, or has too many viewers.
    [[nodiscard]] bool add_viewer(std::shared_ptr<Reader> reader);
    [[nodiscard]] std::shared_ptr<const LatestFrame> results() const { return results_; }
    [[nodiscard]] std::set<std::string> event_results() const { return outputs_.event_results(); }
    /// A stop is requested on it if the stream is hidden from the viewing token, or once it becomes hidden or
    /// is removed. That happens before any other setting of the same change applies.
    [[nodiscard]] std::stop_token hidden() const;
    /// The latest picture after the first `count` filters. Throws Error if that would leave out a mask.
    [[nodiscard]] Frame picture_after(std::size_t count, PreviewOptions options) const;

private:
    void start(const LoadedStream& loaded);
    void set_outputs(const std::vector<OutputSettings>& wanted);
    void set_hidden(bool hidden);
    /// Hold `outputs_mutex_`.
    void attach_sinks(const std::vector<std::shared_ptr<Sink>>& sinks);
    [[nodiscard]] std::vector<std::shared_ptr<Sink>> sinks() const;
    void connect(const InputSettings& input);
    /// Attaches a sink, and waits until the stream's plan includes it. Throws Error.
    void attach_preview(const std::shared_ptr<Sink>& preview);
    /// Yields the filtered frames of the stream that `find` gives for the name.
    [[nodiscard]] static InputOpener stream_opener(Context::Finder find, std::string name,
                                                   std::uint64_t link);

    const std::string name_;
    const Context context_;
    const std::shared_ptr<StreamRunner> runner_;
    const std::shared_ptr<std::atomic<double>> poll_rate_ = std::make_shared<std::atomic<double>>();
    const std::shared_ptr<LatestResults> results_ = std::make_shared<LatestResults>();
    std::mutex outputs_mutex_; ///< For changing the next two, since viewers come and go on other threads.
    OutputSet outputs_;
    std::vector<std::shared_ptr<Sink>> attached_; ///< Of the outputs.
    Previews previews_;
    bool paused_ = false;

    mutable std::mutex mutex_;
    std::shared_ptr<const LoadedStream> loaded_;
    std::stop_source hidden_;
    std::string reload_error_;
    double rate_ = 0;
    std::int64_t frames_counted_ = 0;
    Clock::time_point counted_at_ = Clock::now();
};

} // namespace pixelmill
