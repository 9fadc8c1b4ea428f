#pragma once

#include "live/live_source.hpp"
#include "stream/stream.hpp"

namespace pixelmill {

struct StreamRunnerStatus {
    StreamStats stats; ///< The counts and stage times are summed over restarts.
    std::string error; ///< Why the chain does not run.
    bool finished = false;
    /// Since when a frame has been waiting for the device.
    std::optional<Clock::time_point> waiting_since;
};

/// Keeps a Stream running on a live source. While the chain cannot run, the sinks get the "no signal"
/// picture, unfiltered, and nothing from the camera.
class StreamRunner {
public:
    StreamRunner(Engine& engine, std::shared_ptr<LiveSource> source);

    // One thread at a time calls these four.
    /// Starts, or starts again. Without a chain there is only "no signal".
    void start(std::optional<Chain> chain, std::optional<double> fps);
    /// Changes the chain between two frames. If the chain cannot run, there is "no signal".
    void set_chain(const Chain& chain);
    void stop() { thread_ = {}; }
    /// After `stop`: tells the sinks, and any that come later, that no frame will follow.
    void finish_sinks();

    // The rest is thread-safe.
    void attach(const std::shared_ptr<Sink>& sink);
    void detach(const std::shared_ptr<Sink>& sink);
    /// Plans `chain` for the camera's frames, if any are coming, and runs nothing. Throws Error if it cannot
    /// run on them.
    void check_chain(const Chain& chain);
    /// Builds the programs that `set_chain` would need. It does so only on a CPU, where a child process
    /// compiles, so that a kernel that has not passed its trial cannot crash this process.
    void build_ahead(const Chain& chain);
    /// Never waits for the device.
    [[nodiscard]] StreamRunnerStatus status() const;

private:
    enum class Mode { filtering, blank };

    void work(const std::stop_token& stop);
    Stream::Outcome run(Mode mode, const std::stop_token& stop,
                        Clock::time_point until = Clock::time_point::max());
    Stream::Outcome run_blank(Clock::time_point until, const std::stop_token& stop);
    void release_stream();

    Engine& engine_;
    const std::shared_ptr<LiveSource> source_;

    std::mutex change_mutex_; ///< Held while programs build. Lock it before `mutex_`.
    std::optional<Chain> chain_;
    Generation generation_;
    std::optional<double> fps_;
    std::vector<std::shared_ptr<Sink>> sinks_;

    mutable std::mutex mutex_;
    std::shared_ptr<Stream> stream_; ///< It and `mode_` change under both mutexes.
    Mode mode_ = Mode::blank;
    StreamRunnerStatus past_;

    std::jthread thread_;
};

} // namespace pixelmill
