#include "jobs/frame_reader.hpp"

#include "core/array_pixels.hpp"
#include "core/time_text.hpp"
#include "filter/adjustable_chain.hpp"
#include "filter/box_wait.hpp"
#include "filter/retiming.hpp"
#include "jobs/run_job.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace pixelmill {
namespace {

/// Indexing a file and starting more decoders pays only for a program that goes on reading.
constexpr std::size_t frames_before_parallel = 64;
/// Filtering this many frames in vain takes about as long as starting again at a keyframe.
constexpr std::size_t shortest_jump = 16;

/// Notes where the chain puts the picture, whenever a source's format changes.
class PlacingSource final : public Source {
public:
    PlacingSource(std::shared_ptr<Source> source, const Chain& chain)
        : source_(std::move(source)), chain_(chain) {}

    [[nodiscard]] const SourceInfo& info() const override { return source_->info(); }
    [[nodiscard]] std::optional<std::string> broke_off() const override { return source_->broke_off(); }

    std::optional<Item> read(const std::stop_token& stop) override {
        std::optional<Item> item = source_->read(stop);
        if (const Frame* frame = item ? std::get_if<Frame>(&*item) : nullptr;
            frame && frame->format != format_) {
            const std::scoped_lock lock(mutex_);
            placements_[format_ ? frame->properties.time : Time::min()] = placement_of(chain_, frame->format);
            format_ = frame->format;
        }
        return item;
    }

    /// From any thread. Times must not go back from one call to the next.
    std::optional<Placement> placement_at(Time time) {
        const std::scoped_lock lock(mutex_);
        placements_.erase(placements_.begin(), std::prev(placements_.upper_bound(time)));
        return placements_.begin()->second;
    }

private:
    const std::shared_ptr<Source> source_;
    const Chain& chain_;
    std::optional<VideoFormat> format_;
    std::mutex mutex_;
    std::map<Time, std::optional<Placement>> placements_; ///< By the time from which they hold.
};

} // namespace

/// One stream, from some frame to the end.
class FrameReader::Run final : public Sink {
public:
    explicit Run(FrameReader& reader)
        : frames(reader.input_.info().live ? QueuePolicy{.items = 2, .when_full = WhenFull::drop_oldest}
                                           : QueuePolicy{.items = 4}),
          reader_(reader), first_wanted_(reader.position_), in_parallel_(reader.in_parallel_),
          thread_([this](const std::stop_token& stop) { work(stop); }) {}

    [[nodiscard]] VideoFormat accept(const VideoFormat& offered) override {
        return as_array(offered, reader_.pixels_);
    }

    void write(const Frame& frame) override {
        if (next_++ >= first_wanted_)
            frames.push({frame, source_->placement_at(frame.properties.time)});
    }

    void write_packet(const PacketPtr& packet) override {
        if (const auto& packets = reader_.origin_.packets)
            packets->push(packet);
    }

    Queue<PlacedFrame> frames;
    std::exception_ptr failure; ///< Set before `frames` is closed.

private:
    void work(const std::stop_token& stop) {
        const std::stop_callback on_stop(stop, [this] { frames.cancel(); });
        try {
            run_stream(stop);
        } catch (...) {
            failure = std::current_exception();
        }
        source_.reset();
        frames.close();
    }

    void run_stream(const std::stop_token& stop) {
        const std::size_t earlier =
            reader_.can_start_anywhere() ? reader_.facts_.earlier_frames : first_wanted_;
        auto [source, first_frame, options] =
            reader_.input_.read_from(first_wanted_ - std::min(first_wanted_, earlier), in_parallel_, stop);
        next_ = first_frame;
        source_ = std::make_shared<PlacingSource>(std::move(source), reader_.job_.chain);
        options.open_side_input = reader_.side_inputs_.opener();
        options.announced = reader_.facts_.notices;
        const std::shared_ptr<Sink> unowned(std::shared_ptr<Sink>(), this);
        Stream(reader_.engine_, source_, reader_.job_.chain, {unowned}, std::move(options)).run(stop);
        if (const auto cause = source_->broke_off())
            throw BrokenInput("{}", *cause);
    }

    FrameReader& reader_;
    const std::size_t first_wanted_;
    const bool in_parallel_;
    std::size_t next_ = 0; ///< The number of the frame that `write` gets next.
    std::shared_ptr<PlacingSource> source_;
    std::jthread thread_;
};

FrameReader::FrameReader(Engine& engine, Job job, const PixelFormat& pixels, const std::stop_token& stop)
    : engine_(engine), job_(std::move(job)), pixels_(pixels), input_(engine, job_, stop),
      side_inputs_(engine, job_, input_.info(), closing_.get_token()), origin_{.input = job_.input,
                                                                               .info = with_output_rate(
                                                                                   input_.info(), job_)},
      one_for_one_(!changes_timing(job_.chain)) {
    const std::stop_callback on_stop(stop, [this] { closing_.request_stop(); });
    if (box_wait_of(job_.chain))
        throw UsageError("mask: a reader cannot be given boxes; put this mask into a Chain or a Writer");
    AdjustableChain(engine, job_.chain).with({});
    const SourceInfo& info = input_.info();
    if (!input_.can_reopen())
        origin_.packets = std::make_shared<Queue<PacketPtr>>(
            QueuePolicy{.items = 4096, .when_full = WhenFull::drop_oldest});
    if (!info.first_format)
        return;

    const Acceptor accept = [&](const VideoFormat& offered) {
        return origin_.format.emplace(as_array(offered, pixels_));
    };
    facts_ = facts_of(*make_plan(engine, {.input = *info.first_format,
                                          .chain = job_.chain,
                                          .outputs = {accept},
                                          .stream_name = info.name,
                                          .live = info.live,
                                          .load_subtitles = info.load_subtitles,
                                          .open_side_input = side_inputs_.opener()}));
    facts_.side_inputs.clear();
    for (const Notice& notice : facts_.notices)
        notice.log(info.name);
}

FrameReader::~FrameReader() {
    closing_.request_stop();
}

std::optional<std::size_t> FrameReader::count(const std::stop_token& stop) {
    return one_for_one_ ? input_.frame_count(stop) : std::nullopt;
}

bool FrameReader::wait(Time limit) {
    if (!ready_.empty())
        return true;
    if (!run_) {
        to_skip_ = 0;
        run_ = std::make_unique<Run>(*this);
    }
    if (!run_->frames.wait_for(limit))
        return false;
    if (std::optional<PlacedFrame> frame = run_->frames.try_pop()) {
        if (to_skip_ > 0)
            --to_skip_;
        else
            ready_.push_back(std::move(*frame));
        return !ready_.empty();
    }
    try {
        if (run_->failure)
            std::rethrow_exception(std::exchange(run_->failure, nullptr));
        return true;
    } catch (const NotCuttable&) {
        input_.distrust_index();
        run_.reset();
        return false;
    }
}

std::optional<PlacedFrame> FrameReader::read(const std::stop_token& stop) {
    while (!wait(std::chrono::milliseconds(20)))
        if (stop.stop_requested())
            throw Error("cannot read {}: interrupted", input_.info().name);
    if (ready_.empty())
        return std::nullopt;
    PlacedFrame frame = std::move(ready_.front());
    ready_.pop_front();
    ++position_;
    // A chain that cannot start anywhere filters all earlier frames again, so they must be few.
    if (++read_in_a_row_ == frames_before_parallel && (can_start_anywhere() || position_ == read_in_a_row_) &&
        input_.gains_from_parallel_decoding(frame.frame.properties.time)) {
        ready_.clear();
        run_.reset();
        in_parallel_ = true;
    }
    return frame;
}

void FrameReader::require_seekable() const {
    if (!input_.can_reopen())
        throw UsageError("cannot seek in {}, which can be read only once", input_.info().name);
}

void FrameReader::seek(std::size_t position) {
    if (position == position_)
        return;
    require_seekable();
    const bool can_jump = can_start_anywhere() && input_.may_seek();
    const bool goes_on = run_ && position > position_ && (!can_jump || position - position_ < shortest_jump);
    for (; goes_on && position_ < position && !ready_.empty(); ++position_)
        ready_.pop_front();
    if (goes_on) {
        to_skip_ += position - position_;
    } else {
        ready_.clear();
        run_.reset();
        read_in_a_row_ = 0;
        in_parallel_ = false;
    }
    position_ = position;
}

void FrameReader::seek(Time time, const std::stop_token& stop) {
    require_seekable();
    if (const auto frame = one_for_one_ ? input_.frame_at(time, stop) : std::nullopt)
        return seek(*frame);

    // Only the frame after it shows which one it is.
    seek(0);
    std::deque<PlacedFrame> latest;
    while (latest.empty() || latest.back().frame.properties.time <= time + time_tolerance) {
        std::optional<PlacedFrame> frame = read(stop);
        if (stop.stop_requested())
            throw Error("cannot read {}: interrupted", input_.info().name);
        if (latest.size() == 2)
            latest.pop_front();
        if (!frame)
            break;
        latest.push_back(std::move(*frame));
    }
    position_ -= latest.size();
    ready_.insert(ready_.begin(), latest.begin(), latest.end());
}

} // namespace pixelmill
