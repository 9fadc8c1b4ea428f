#include "stream/stream.hpp"

#include "core/box_list.hpp"
#include "core/queue.hpp"
#include "core/waiting.hpp"
#include "filter/box_wait.hpp"
#include "filter/retiming.hpp"
#include "filter/run/runner.hpp"
#include "stream/frame_dropping.hpp"
#include "stream/output_order.hpp"
#include "stream/router.hpp"

#include <atomic>
#include <thread>

namespace pixelmill {
namespace {

// How many frames each queue holds. A live stream holds just enough to keep its stages busy, since each
// waiting frame adds delay. A file holds more, because frame-threaded codecs give and take frames in bursts.
constexpr std::size_t live_depth = 2;
constexpr std::size_t file_depth = 4;

/// The work on the device that one input frame, or the end of the input, has started.
struct Submission {
    struct Delivery {
        FrameFuture job;
        std::shared_ptr<const PlannedChain> route;
    };
    std::vector<Delivery> deliveries;
    Clock::time_point submitted = Clock::now();

    void add(std::vector<FrameFuture> jobs, const std::shared_ptr<const PlannedChain>& route) {
        for (FrameFuture& job : jobs)
            deliveries.push_back({std::move(job), route});
    }
};

/// A frame is outdated as soon as one of those that go into it is. And it is more than a placeholder if
/// another camera shows in it.
void inherit_from_side_frames(Frame& frame, const std::vector<Frame>& side_frames, const PlanFacts& plan) {
    for (std::size_t i = 0; i < side_frames.size(); ++i) {
        frame.side_data.generation =
            frame.side_data.generation.followed_by(side_frames[i].side_data.generation);
        if (plan.side_inputs[i].source->kind() == SideInput::Kind::live &&
            !side_frames[i].properties.placeholder)
            frame.properties.placeholder = false;
    }
}

/// Frames that a filter has held for its look-ahead must not come out of the old chain once a new one has a
/// mask.
PlanRunner::LookAhead look_ahead_between(const PlannedChain* old, const PlannedChain& next) {
    const bool may_hide_more = old && old->generation != next.generation && has_mask(next.chain);
    return may_hide_more ? PlanRunner::LookAhead::discard : PlanRunner::LookAhead::finish;
}

} // namespace

void place_in_source(FrameProperties& properties, const SourceInfo& source) {
    properties.first_time = source.input_start.value_or(properties.first_time);
    properties.skipped = source.skipped;
    properties.recorded_at =
        source.recorded_at ? *source.recorded_at + properties.time : properties.decoded_at;
}

class Stream::Stages {
public:
    Stages(Engine& engine, const SourceInfo& input, PlannedChain route, StreamOptions options)
        : router(engine, std::move(route), options.name, input, options.announced, options.open_side_input),
          engine_(engine), options_(std::move(options)), input_(input),
          depth_(input.live ? live_depth : file_depth),
          decoded_({.items = depth_, .when_full = input.live ? WhenFull::drop_oldest : WhenFull::wait}) {
        if (options_.fps)
            rate_limit_.emplace(*options_.fps, options_.first_time);
    }

    Outcome run(const std::stop_token& stop) {
        {
            const std::stop_callback on_stop(stop, [this] { cancel(); });
            const auto reader = source ? std::jthread([this] { run_stage(&Stages::read); }) : std::jthread();
            const std::jthread submitter([this] { run_stage(&Stages::submit); });
            run_stage(&Stages::deliver);
            cancel();
        }
        if (failure_)
            std::rethrow_exception(failure_);
        if (stop.stop_requested())
            return Outcome::stopped;

        const auto start = Clock::now();
        for (const auto route = router.current(); const auto& sink : route->sinks)
            sink->finish();
        locked([&] { stats_.encode_time += Clock::now() - start; });
        return Outcome::finished;
    }

    StreamStats stats() const {
        const std::scoped_lock lock(mutex_);
        StreamStats stats = stats_;
        stats.frames_dropped += decoded_.dropped();
        stats.device = device_clock_.timings();
        if (!stats.on_device_since)
            stats.on_device_since = retiming_since_;
        return stats;
    }

    /// Returns false once the stream takes no more input.
    bool push(std::optional<Source::Item> item) {
        if (!item) {
            decoded_.close();
            return false;
        }
        Frame* frame = std::get_if<Frame>(&*item);
        if (!frame) {
            for (const auto route = router.current(); const auto& sink : route->sinks)
                sink->write_packet(std::get<PacketPtr>(*item));
            return true;
        }
        locked([&] { ++stats_.frames_in; });
        FrameProperties& properties = frame->properties;
        if (rate_limit_ &&
            rate_factor_of(router.current()->chain, frame->format.field_order) == Rational{1, 1} &&
            !rate_limit_->admits(*frame))
            return true;
        properties.index = ++newest_index_;
        place_in_source(properties, input_);
        make_room_to_wait(*frame);
        return decoded_.push(std::move(*frame));
    }

    Router router;
    PostedBoxes posted_boxes;
    std::shared_ptr<Source> source; ///< Null if the input is pushed.

private:
    void read_lead_in() {
        const auto route = router.change([&](PlannedChain& planned) { planned.input = input_.first_format; });
        options_.lead_in(facts_of(*route->plan), stopping_.get_token(), [&](Frame frame) {
            place_in_source(frame.properties, input_);
            return decoded_.push(std::move(frame));
        });
    }

    void read() {
        if (options_.lead_in && input_.first_format)
            read_lead_in();
        for (bool more = true; more;) {
            const auto start = Clock::now();
            auto item = source->read(stopping_.get_token());
            locked([&] { stats_.decode_time += Clock::now() - start; });
            more = push(std::move(item));
        }
    }

    /// Frames wait for their boxes in the queue. They do so as copies, since a camera or another process
    /// lends only a few at a time.
    void make_room_to_wait(Frame& frame) {
        constexpr Time shortest_frame = std::chrono::milliseconds(8);
        const std::optional<BoxWait> boxes = box_wait_of(router.current()->chain);
        const Time length = std::max(frame.properties.duration, shortest_frame);
        decoded_.set_item_limit(depth_ + (boxes ? boxes->wait / length + 1 : 0));
        if (!boxes)
            return;
        Frame copy = waiting_frames_.make(frame.format);
        copy_pixels(frame, copy);
        frame.planes = copy.planes;
        frame.memory = std::move(copy.memory);
        frame.original.reset();
    }

    void wait_for_boxes(Frame& frame) {
        const std::optional<BoxWait> boxes = box_wait_of(router.current()->chain);
        if (!boxes || frame.properties.placeholder)
            return;
        const Time waited = std::chrono::system_clock::now() - frame.properties.decoded_at;
        frame.side_data.boxes = posted_boxes.wait_for(frame.properties.time, boxes->hold,
                                                      std::clamp(boxes->wait - waited, Time{}, boxes->wait),
                                                      stopping_.get_token());
    }

    /// The queue absorbs a live source's jitter. When the chain is too slow, the queue would stay full and
    /// only add delay, so for a second after each drop this skips to the newest frame.
    std::optional<Frame> next_decoded() {
        if (const std::int64_t dropped = decoded_.dropped(); std::exchange(drops_seen_, dropped) != dropped)
            overloaded_until_ = Clock::now() + std::chrono::seconds(1);
        if (Clock::now() < overloaded_until_)
            decoded_.skip_to_newest();
        return decoded_.pop();
    }

    void submit() {
        PlanRunner runner(engine_);
        std::shared_ptr<const PlannedChain> route;
        Generation upstream; // Of the streams that this one reads, at the latest frame.
        // Wait for a token before taking a frame. A live frame then waits in the queue, where a newer one can
        // still replace it.
        while (tokens_.push({})) {
            auto frame = next_decoded();
            if (!frame)
                break;
            wait_for_boxes(*frame);
            auto [wanted, side_frames] = router.route_for(*frame, stopping_.get_token());
            inherit_from_side_frames(*frame, side_frames, facts_of(*wanted->plan));
            // "No signal" has nothing for a mask to hide, unless another picture shows in it.
            if (frame->properties.placeholder && side_frames.empty())
                frame->side_data.boxes = std::make_shared<const std::vector<Box>>();
            // If this stream reads another one, a new chain must not start on a frame from before the other's
            // latest change, since it may rely on a mask that was added there.
            Generation& generation = frame->side_data.generation;
            if ((!route || route->generation != wanted->generation) && generation.outdated()) {
                tokens_.pop();
                continue;
            }

            Submission submission;
            // When the other stream's chain changes, flush the filters that keep earlier frames. They would
            // blend what a new mask hides into later frames.
            if (std::exchange(upstream, generation) != generation)
                submission.add(runner.drain(PlanRunner::LookAhead::discard), route);
            if (wanted != route)
                submission.add(runner.use(wanted->plan, look_ahead_between(route.get(), *wanted)), route);
            route = wanted;
            submission.add(runner.cut_before(*frame), route);
            generation = generation.followed_by(route->generation);
            submission.add(filter(runner, *frame, std::move(side_frames), facts_of(*route->plan)), route);
            locked([&] {
                stats_.submit_time += Clock::now() - submission.submitted;
                stats_.input_format = frame->format;
                stats_.output_size = facts_of(*route->plan).output_size;
            });
            in_flight_.push(std::move(submission));
        }

        if (!stopping_.stop_requested()) {
            Submission rest;
            rest.add(runner.drain(upstream.outdated() ? PlanRunner::LookAhead::discard
                                                      : look_ahead_between(route.get(), *router.current())),
                     route);
            in_flight_.push(std::move(rest));
        }
        in_flight_.close();
    }

    /// No filter looks ahead over a break. "No signal" pictures come too seldom to wait for more of them.
    std::vector<FrameFuture> filter(PlanRunner& runner, const Frame& frame, std::vector<Frame> side_frames,
                                    const PlanFacts& plan) {
        const FrameProperties& properties = frame.properties;
        std::vector<FrameFuture> jobs;
        if (plan.retimed)
            locked([&] { retiming_since_ = Clock::now(); });
        // "No signal" gets no boxes from a mask, and may skip a chain that does not fit it. So the filters
        // that keep earlier frames must not blend the camera's last ones into it.
        const bool signal_lost =
            std::exchange(has_signal_, !properties.placeholder) && properties.placeholder;
        if (signal_lost || (plan.retimed && (properties.after_break || properties.placeholder)))
            jobs = runner.drain();
        jobs.push_back(runner.submit(frame, std::move(side_frames)));
        if (plan.retimed && properties.placeholder)
            std::ranges::move(runner.drain(), std::back_inserter(jobs));
        if (plan.retimed)
            locked([&] { retiming_since_.reset(); });
        return jobs;
    }

    void deliver() {
        for (std::optional<Submission> submission;
             (submission = in_flight_.pop()) && !stopping_.stop_requested(); submission.reset()) {
            locked([&] { stats_.busy_since = Clock::now(); });
            bool full = false;
            for (auto& [job, route] : submission->deliveries) {
                full = deliver_frames(job, *route);
                if (full)
                    break;
            }
            locked([&] { stats_.busy_since.reset(); });
            if (full)
                break;
            tokens_.pop();
        }
    }

    /// Returns whether the sinks are full.
    bool deliver_frames(FrameFuture& job, const PlannedChain& route) {
        locked([&] { stats_.on_device_since = Clock::now(); });
        std::vector<Frame> frames = job.wait();
        locked([&] {
            stats_.on_device_since.reset();
            device_clock_.add(job);
            stats_.frames_out += route.sinks.empty() ? 1 : 0;
        });
        if (frames.empty() && options_.after_writing)
            options_.after_writing();
        for (std::span rest = frames; !rest.empty(); rest = rest.subspan(route.sinks.size())) {
            write_to_sinks(rest.first(route.sinks.size()), route);
            if (options_.after_writing)
                options_.after_writing();
            if (std::ranges::all_of(route.sinks, &Sink::full))
                return true;
        }
        return false;
    }

    /// `frames` has one frame, as each sink gets it.
    void write_to_sinks(std::span<Frame> frames, const PlannedChain& route) {
        const FrameProperties& properties = frames[0].properties;
        if (options_.lead_in && properties.time < Time{})
            return;
        if (options_.skip_warm_up && warm_up_.is_stale(properties, route.input.value(), newest_index_))
            return locked([&] { ++stats_.frames_dropped; });
        if (!output_order_.admits(frames, facts_of(*route.plan)))
            return;
        const auto start = Clock::now();
        for (std::size_t i = 0; i < frames.size(); ++i)
            route.sinks[i]->write(frames[i]);

        locked([&] {
            stats_.encode_time += Clock::now() - start;
            ++stats_.frames_out;
            first_time_ = first_time_.value_or(properties.time);
            stats_.position = properties.time + properties.duration - *first_time_;
            stats_.delay = std::chrono::system_clock::now() - properties.decoded_at;
        });
    }

    void run_stage(void (Stages::*stage)()) {
        try {
            (this->*stage)();
        } catch (...) {
            // Keep only the first failure. Later ones, such as an interrupted read, come from the stop.
            locked([&] {
                failure_ = failure_ || stopping_.stop_requested() ? failure_ : std::current_exception();
            });
            cancel();
        }
    }

    void cancel() {
        stopping_.request_stop();
        decoded_.cancel();
        tokens_.cancel();
        in_flight_.close(); // Destroying its frames here would make the caller wait for the device.
    }

    template <typename Change>
    void locked(Change&& change) {
        const std::scoped_lock lock(mutex_);
        std::forward<Change>(change)();
    }

    Engine& engine_;
    const StreamOptions options_;
    const SourceInfo input_;
    const std::size_t depth_;

    std::stop_source stopping_;
    Queue<Frame> decoded_;
    /// Limits the batches on the device: each holds a token until it has been delivered.
    Queue<std::monostate> tokens_{{.items = depth_}};
    Queue<Submission> in_flight_{{.items = depth_}};
    std::atomic<std::int64_t> newest_index_ = options_.first_index - 1;          ///< Of the decoded frames.
    std::optional<RateLimit> rate_limit_;                                        ///< The reading thread's.
    FramePool waiting_frames_ = engine_.make_frame_pool().value_or(FramePool()); ///< The reading thread's.
    WarmUp warm_up_;                                                             ///< The delivering thread's.
    OutputOrder output_order_{options_.fps};                                     ///< The delivering thread's.
    // The submitting thread's.
    bool has_signal_ = false;
    std::int64_t drops_seen_ = 0;
    Clock::time_point overloaded_until_;

    mutable std::mutex mutex_;
    std::exception_ptr failure_;
    StreamStats stats_;
    DeviceClock device_clock_;
    /// Since when the submitting thread may be waiting for what the device has measured.
    std::optional<Clock::time_point> retiming_since_;
    std::optional<Time> first_time_;
};

Stream::Stream(Engine& engine, std::shared_ptr<Source> source, Chain chain,
               std::vector<std::shared_ptr<Sink>> sinks, StreamOptions options)
    : Stream(engine, source->info(), std::move(chain), std::move(sinks), std::move(options)) {
    stages_->source = std::move(source);
}

Stream::Stream(Engine& engine, const SourceInfo& input, Chain chain, std::vector<std::shared_ptr<Sink>> sinks,
               StreamOptions options) {
    PlannedChain route{
        .chain = std::move(chain), .generation = options.generation, .sinks = std::move(sinks)};
    stages_ = std::make_unique<Stages>(engine, input, std::move(route), std::move(options));
}

Stream::~Stream() = default;

void Stream::push(std::optional<Source::Item> item) {
    stages_->push(std::move(item));
}

Stream::Outcome Stream::run(const std::stop_token& stop) {
    return stages_->run(stop);
}

void Stream::set_chain(Chain chain, Generation generation) {
    stages_->router.change([&](PlannedChain& route) {
        route.chain = std::move(chain);
        route.generation = std::move(generation);
    });
}

void Stream::set_chain(const PlannedChain& planned, Generation generation) {
    const auto edit = [&](PlannedChain& route) {
        route.chain = planned.chain;
        route.generation = std::move(generation);
    };
    stages_->router.change(edit, &planned);
}

void Stream::set_sinks(std::vector<std::shared_ptr<Sink>> sinks) {
    stages_->router.change([&](PlannedChain& route) { route.sinks = std::move(sinks); });
}

void Stream::post_boxes(Time time, const std::vector<Box>& boxes) {
    stages_->posted_boxes.post(time, boxes);
}

StreamStats Stream::stats() const {
    return stages_->stats();
}

} // namespace pixelmill
