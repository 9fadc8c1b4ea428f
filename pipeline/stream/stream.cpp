#include "stream/stream.hpp"

#include "core/queue.hpp"
#include "core/waiting.hpp"
#include "filter/run/runner.hpp"
#include "stream/rate_limit.hpp"
#include "stream/router.hpp"
#include "stream/warm_up.hpp"

#include <atomic>
#include <thread>

namespace pixelmill {
namespace {

// A live stream keeps only what overlaps the stages, since each waiting frame adds to its delay.
// A file keeps enough to ride out the bursts of frame-threaded codecs.
constexpr std::size_t live_depth = 2;
constexpr std::size_t file_depth = 4;

/// The jobs that one input frame, or the end of the input, has started.
struct Batch {
    struct Delivery {
        PendingFrame job;
        std::shared_ptr<const Routing> route;
    };
    std::vector<Delivery> deliveries;
    Clock::time_point submitted = Clock::now();

    void add(std::vector<PendingFrame> jobs, const std::shared_ptr<const Routing>& route) {
        for (PendingFrame& job : jobs)
            deliveries.push_back({std::move(job), route});
    }
};

} // namespace

class Stream::Stages {
public:
    Stages(Engine& engine, std::shared_ptr<Source> source, Routing route, StreamOptions options)
        : router(engine, std::move(route), options.name, source->info(), options.announced), engine_(engine),
          source_(std::move(source)), options_(std::move(options)),
          depth_(source_->info().live ? live_depth : file_depth),
          decoded_(depth_,
                   source_->info().live ? Queue<Frame>::WhenFull::drop_oldest : Queue<Frame>::WhenFull::wait),
          places_(depth_), in_flight_(depth_) {}

    Outcome run(const std::stop_token& stop) {
        {
            const std::stop_callback on_stop(stop, [this] { cancel(); });
            const std::jthread reader([this] { guarded(&Stages::read); });
            const std::jthread submitter([this] { guarded(&Stages::submit); });
            guarded(&Stages::deliver);
            cancel();
        }
        if (failure_)
            std::rethrow_exception(failure_);
        if (stop.stop_requested())
            return Outcome::stopped;

        const auto start = Clock::now();
        for (const auto route = router.current(); const auto& sink : route->sinks)
            sink->finish();
        record([&] { stats_.encode_time += Clock::now() - start; });
        return Outcome::finished;
    }

    StreamStats stats() const {
        const std::scoped_lock lock(mutex_);
        StreamStats stats = stats_;
        stats.frames_dropped += static_cast<std::int64_t>(decoded_.dropped());
        stats.device = device_clock_.timings();
        return stats;
    }

    Router router;

private:
    void read() {
        std::optional<RateLimit> limit;
        if (options_.fps)
            limit.emplace(*options_.fps, options_.first_time);
        for (std::int64_t index = options_.first_index;;) {
            const auto start = Clock::now();
            auto item = source_->read(stopping_.get_token());
            if (!item)
                break;
            Frame* frame = std::get_if<Frame>(&*item);
            record([&] {
                stats_.decode_time += Clock::now() - start;
                stats_.frames_in += frame ? 1 : 0;
            });

            if (!frame) {
                for (const auto route = router.current(); const auto& sink : route->sinks)
                    sink->carry(std::get<PacketPtr>(*item));
            } else if (!limit || limit->admits(*frame)) {
                const auto& start_date = source_->info().recorded_at;
                FrameProperties& properties = frame->properties;
                newest_index_ = properties.index = index++;
                properties.recorded_at = start_date ? *start_date + properties.time : properties.decoded_at;
                if (!decoded_.push(std::move(*frame)))
                    break;
            }
        }
        decoded_.close();
    }

    /// The queue rides out a live source's jitter. While the chain is too slow, it would only add delay.
    std::optional<Frame> next_decoded() {
        if (const std::size_t dropped = decoded_.dropped(); std::exchange(drops_seen_, dropped) != dropped)
            overloaded_until_ = Clock::now() + std::chrono::seconds(1);
        if (Clock::now() < overloaded_until_)
            decoded_.skip_to_newest();
        return decoded_.pop();
    }

    void submit() {
        Runner runner(engine_);
        std::shared_ptr<const Routing> route;
        Generation upstream; // Of the stream that this one reads, at the latest frame.
        // Taking a place first keeps a live frame in the queue, where a newer one can still replace it.
        while (places_.push({})) {
            auto frame = next_decoded();
            if (!frame)
                break;
            const auto wanted = router.route_for(*frame);
            // A chain is a new reader of the stream before it, and may rely on that stream's new mask.
            Generation& generation = frame->side_data.generation;
            if ((!route || route->generation != wanted->generation) && generation.outdated()) {
                places_.pop();
                continue;
            }

            Batch batch;
            // Filters that remember frames would carry what a new mask hides into later ones.
            if (std::exchange(upstream, generation) != generation)
                batch.add(runner.drain(), route);
            if (wanted != route)
                batch.add(runner.use(wanted->plan), route);
            route = wanted;
            generation = generation.followed_by(route->generation);
            batch.deliveries.push_back({runner.submit(*frame), route});
            record([&] {
                stats_.submit_time += Clock::now() - batch.submitted;
                stats_.input_format = frame->format;
            });
            in_flight_.push(std::move(batch));
        }

        if (!stopping_.stop_requested()) {
            Batch rest;
            rest.add(runner.drain(), route);
            in_flight_.push(std::move(rest));
        }
        in_flight_.close();
    }

    void deliver() {
        for (std::optional<Batch> batch; (batch = in_flight_.pop()) && !stopping_.stop_requested();
             batch.reset()) {
            record([&] { stats_.busy_since = Clock::now(); });
            bool full = false;
            for (auto& [job, route] : batch->deliveries) {
                hand_over(job, *route);
                full = !route->sinks.empty() && std::ranges::all_of(route->sinks, &Sink::full);
                if (full)
                    break;
            }
            record([&] { stats_.busy_since.reset(); });
            if (full)
                break;
            places_.pop();
        }
    }

    void hand_over(PendingFrame& job, const Routing& route) {
        record([&] { stats_.on_device_since = Clock::now(); });
        const std::vector<Frame> frames = job.wait();
        record([&] { stats_.on_device_since.reset(); });
        if (options_.skip_warm_up && !frames.empty() &&
            warm_up_.is_stale(frames[0].properties, route.input.value(), newest_index_))
            return record([&] { ++stats_.frames_dropped; });
        const auto start = Clock::now();
        for (std::size_t i = 0; i < frames.size(); ++i)
            route.sinks[i]->write(frames[i]);

        record([&] {
            device_clock_.add(job);
            stats_.encode_time += Clock::now() - start;
            stats_.frames_out += !frames.empty() || route.sinks.empty() ? 1 : 0;
            if (frames.empty())
                return;
            const FrameProperties& properties = frames[0].properties;
            first_time_ = first_time_.value_or(properties.time);
            stats_.position = properties.time + properties.duration - *first_time_;
            stats_.delay = std::chrono::system_clock::now() - properties.decoded_at;
        });
    }

    void guarded(void (Stages::*stage)()) {
        try {
            (this->*stage)();
        } catch (...) {
            // What fails once the stream is ending, such as an interrupted read, is no news.
            record([&] {
                failure_ = failure_ || stopping_.stop_requested() ? failure_ : std::current_exception();
            });
            cancel();
        }
    }

    void cancel() {
        stopping_.request_stop();
        decoded_.cancel();
        places_.cancel();
        in_flight_.close(); // Not cancelled: destroying a job waits for the device, and the caller must not.
    }

    template <typename Change>
    void record(Change&& change) {
        const std::scoped_lock lock(mutex_);
        std::forward<Change>(change)();
    }

    Engine& engine_;
    const std::shared_ptr<Source> source_;
    const StreamOptions options_;
    const std::size_t depth_;

    std::stop_source stopping_;
    Queue<Frame> decoded_;
    Queue<std::monostate> places_; ///< One for each batch from its submission until it has been delivered.
    Queue<Batch> in_flight_;
    std::atomic<std::int64_t> newest_index_ = 0; ///< Of the frames that have been decoded.
    WarmUp warm_up_;                             ///< The delivering thread's.
    // The submitting thread's.
    std::size_t drops_seen_ = 0;
    Clock::time_point overloaded_until_;

    mutable std::mutex mutex_;
    std::exception_ptr failure_;
    StreamStats stats_;
    DeviceClock device_clock_;
    std::optional<Time> first_time_;
};

Stream::Stream(Engine& engine, std::shared_ptr<Source> source, Chain chain,
               std::vector<std::shared_ptr<Sink>> sinks, StreamOptions options) {
    Routing route{.chain = std::move(chain), .generation = options.generation, .sinks = std::move(sinks)};
    stages_ = std::make_unique<Stages>(engine, std::move(source), std::move(route), std::move(options));
}

Stream::~Stream() = default;

Stream::Outcome Stream::run(const std::stop_token& stop) {
    return stages_->run(stop);
}

void Stream::set_chain(Chain chain, Generation generation) {
    stages_->router.change([&](Routing& route) {
        route.chain = std::move(chain);
        route.generation = std::move(generation);
    });
}

void Stream::attach(std::shared_ptr<Sink> sink) {
    stages_->router.change([&](Routing& route) { route.sinks.push_back(std::move(sink)); });
}

void Stream::detach(const std::shared_ptr<Sink>& sink) {
    stages_->router.change([&](Routing& route) { std::erase(route.sinks, sink); });
}

StreamStats Stream::stats() const {
    return stages_->stats();
}

} // namespace pixelmill
