// A stream joins a source, a chain and sinks. This is the one place that explains its threads:
//
//   read     Source::read, and Sink::write_packet for packets
//      | decoded frames: a file waits for room; a live source drops the oldest frame
//   submit   waits for a frame's boxes, if a mask takes posted ones;
//            plans when the format, chain or sinks have changed; enqueues upload, kernels and download
//      | frames in flight on the device: waits for room
//   deliver  waits for a frame's last event, then Sink::write
//
// In the daemon, another thread does the work of the first stage through `push`. Such a stream starts no
// thread to read.
//
// Each side input that moves has a thread of its own, which decodes or receives its frames. The submit stage
// asks it for the one that belongs to each frame of the source, and waits for that only if the source is not
// live.
//
// Stages never call each other. The end of the input closes the queues one after the other, so each
// stage drains. A failure or a stop cancels them all, and `run` reports the first failure.
#pragma once

#include "core/sink.hpp"
#include "filter/engine.hpp"
#include "filter/plan/planner.hpp"
#include "filter/run/timings.hpp"

namespace pixelmill {

struct PlannedChain;

/// Gives `take` the frames from before a source's first one that a plan's filters look back at, until it
/// returns false. They are numbered, and their times are negative.
using LeadIn = std::function<void(const PlanFacts& plan, const std::stop_token& stop,
                                  const std::function<bool(Frame)>& take)>;

/// Fills in the properties of a frame that follow from its time and its source.
void place_in_source(FrameProperties& properties, const SourceInfo& source);

struct StreamOptions {
    std::string name; ///< For messages and the `text` filter.
    std::optional<double>
        fps; ///< Frames beyond this rate are dropped: before the upload, unless the chain changes the rate.
    Generation generation;     ///< Of the chain, for a stream whose chain can be replaced.
    bool skip_warm_up = false; ///< Drop the first frames if they were delayed by building programs.
    /// Called by the deliver thread when the sinks have got a frame, and the stats count it.
    std::function<void()> after_writing;
    SideInputOpener open_side_input; ///< As in PlanRequest.

    // For a stream that filters a part of a file.
    std::int64_t first_index = 0;
    LeadIn lead_in;                 ///< Its frames reach no sink.
    std::optional<Time> first_time; ///< Of the whole file; `fps` counts from it.
    std::vector<Notice> announced;  ///< The plan's notices that are in the log already.
};

struct StreamStats {
    std::int64_t frames_in = 0; ///< Decoded.
    std::int64_t frames_out = 0;
    std::int64_t frames_dropped = 0; ///< Because the chain was too slow for a live source.
    Time position{};                 ///< From the first frame delivered to the end of the latest.
    Time delay{};                    ///< From decoding to delivery, of the latest frame.
    /// Since when a frame has been waiting for the device or a sink; nothing while the stream is idle.
    std::optional<std::chrono::steady_clock::time_point> busy_since;
    /// The same for the device alone. A kernel that hangs shows here, and a slow encoder does not.
    std::optional<std::chrono::steady_clock::time_point> on_device_since;
    std::optional<VideoFormat> input_format;
    Size output_size; ///< Of the picture after the chain; 0 by 0 before the first frame.

    // Wall time that each stage has spent working, not waiting for its neighbours.
    Time decode_time{};
    Time submit_time{};
    Time encode_time{};
    DeviceTimings device;
};

class Stream {
public:
    enum class Outcome { finished, stopped };

    Stream(Engine& engine, std::shared_ptr<Source> source, Chain chain,
           std::vector<std::shared_ptr<Sink>> sinks, StreamOptions options = {});
    /// A stream that gets its input through `push`.
    Stream(Engine& engine, const SourceInfo& input, Chain chain, std::vector<std::shared_ptr<Sink>> sinks,
           StreamOptions options);
    ~Stream();

    /// Takes the next frame or packet, or nothing at the end of the input. One thread at a time calls it.
    void push(std::optional<Source::Item> item);

    /// Works until the source ends, then finishes the sinks. After `stop` or a failure, which it throws,
    /// the sinks are left unfinished. Call it once.
    Outcome run(const std::stop_token& stop = {});

    // The rest may be called from any thread. A change is planned in the calling thread, so frames flow while
    // its programs build, and applies between two frames. If it throws, the stream goes on as it was.
    void set_chain(Chain chain, Generation generation = {});
    /// Plans nothing, if the result of Router::plan_ahead still suits the input and the sinks.
    void set_chain(const PlannedChain& planned, Generation generation);
    /// Frames that are already on the device may still reach a sink that is left out. It is not finished.
    void set_sinks(std::vector<std::shared_ptr<Sink>> sinks);

    /// Gives the frame at `time` its boxes, for `mask boxes=posted`.
    void post_boxes(Time time, const std::vector<Box>& boxes);

    [[nodiscard]] StreamStats stats() const;

private:
    class Stages;
    std::unique_ptr<Stages> stages_;
};

} // namespace pixelmill
