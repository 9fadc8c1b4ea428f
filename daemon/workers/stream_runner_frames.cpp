// The part of StreamRunner that the input's thread and the workers' messages drive.
#include "daemon/workers/stream_runner.hpp"

#include <fmt/core.h>

namespace pixelmill {
namespace {

StreamStats with_earlier_totals(const StreamStats& earlier, StreamStats now) {
    now.frames_out += earlier.frames_out;
    now.frames_dropped += earlier.frames_dropped;
    now.submit_time += earlier.submit_time;
    now.encode_time += earlier.encode_time;
    now.device.upload += earlier.device.upload;
    now.device.kernels += earlier.device.kernels;
    now.device.download += earlier.device.download;
    return now;
}

/// A frame with a wild time would keep all later ones from the sinks, since their times must rise.
bool has_plausible_time(const FrameProperties& frame, Time now) {
    constexpr Time limit = std::chrono::hours(1);
    return frame.time >= Time{} && frame.time < now + limit && frame.duration >= Time{} &&
           frame.duration < 24 * limit && frame.index >= 0 && frame.index < INT64_MAX / 4;
}

} // namespace

void StreamRunner::take_input(const Source::Item& item) try {
    const Frame* frame = std::get_if<Frame>(&item);
    if (frame) {
        report_idle_sinks();
        feed_.push(*frame);
    }
    std::unique_lock lock(mutex_);
    if (const std::shared_ptr<Sink> sink = input_.sink) {
        lock.unlock();
        frame ? sink->write(*frame) : sink->write_packet(std::get<PacketPtr>(item));
        lock.lock();
    }
    input_ended_ = false;
    if (!settings_)
        return;
    if (!frame && !blank_) {
        lock.unlock();
        sinks_.write_packet(std::get<PacketPtr>(item));
    } else if (frame && blank_) {
        Frame input{frame->format, frame->properties};
        if (blank_rate_ && !blank_rate_->admits(input))
            return;
        ++status_.stats.frames_out;
        const Generation generation = generation_;
        lock.unlock();
        sinks_.write_no_signal(input, generation);
    }
} catch (const std::exception& error) { // From a sink.
    const std::scoped_lock lock(mutex_);
    fail(error.what());
}

void StreamRunner::report_idle_sinks() {
    auto idle = sinks_.idle_outputs();
    const std::scoped_lock lock(mutex_);
    if (remote_)
        remote_->set_idle(std::move(idle));
}

void StreamRunner::end_input(bool last) {
    feed_.end_connection(last);
    const std::scoped_lock lock(mutex_);
    input_ended_ = last;
}

void StreamRunner::post_boxes(message::PostBoxes boxes) const {
    const std::scoped_lock lock(mutex_);
    if (remote_)
        remote_->send(std::move(boxes));
}

void StreamRunner::delivered(const RemoteStream& from, message::Delivery& report,
                             const RemoteStream::Frames& frames) try {
    std::unique_lock lock(mutex_);
    if (&from != remote_.get())
        return;
    const message::DecodingReport& decoded = report.decoding;
    if (const auto before = std::exchange(decoded_, decoded).value_or(decoded); decoded.format)
        source_->note_decoded({.frames = decoded.frames - before.frames,
                               .processor_time = decoded.processor_time - before.processor_time,
                               .format = *decoded.format,
                               .time = decoded.time});
    if (report.run > run_) {
        end_run();
        run_ = report.run;
    }
    // Two threads send reports, so an older one can come second.
    if (report.run == run_ && report.stats.frames_out >= run_stats_.frames_out)
        run_stats_ = std::move(report.stats);

    const auto is_good = [&, now = source_->time()](const auto& item) {
        const Frame& frame = item.first;
        return !frame.side_data.generation.numbers().empty() && pool_.generations().admits(frame) &&
               has_plausible_time(frame.properties, now);
    };
    if (!running_ || frames.empty() || !std::ranges::all_of(frames, is_good))
        return;
    blank_ = false;
    status_.error.clear();
    lock.unlock();
    for (const auto& [frame, outputs] : frames)
        sinks_.write(frame, outputs);
} catch (const std::exception& error) { // From a sink.
    const std::scoped_lock lock(mutex_);
    fail(error.what());
}

void StreamRunner::end_run() {
    const Size size = run_stats_.output_size;
    status_.stats = with_earlier_totals(status_.stats, std::exchange(run_stats_, {.output_size = size}));
    run_ = 0;
}

void StreamRunner::chain_failed(const RemoteStream& from, const message::ChainFailed& failure) {
    const std::scoped_lock lock(mutex_);
    if (&from == remote_.get() && running_ && generation_.numbers() == std::vector{failure.generation})
        fail(failure.error);
}

void StreamRunner::input_failed(const RemoteStream& from, const message::InputFailed& failure) {
    const std::scoped_lock lock(mutex_);
    if (&from == remote_.get())
        source_->fail(failure.time, failure.error);
}

void StreamRunner::open_side_input(const message::OpenSideInput& request) {
    constexpr std::size_t most_side_feeds = 256;
    const SideInputAddress& address = request.address;
    const std::scoped_lock lock(mutex_);
    if (request.input_channel && side_addresses_.contains(address) &&
        address.kind != SideInputAddress::Kind::file && side_feeds_.size() < most_side_feeds)
        side_feeds_.push_back(std::make_shared<SideFeed>(
            fmt::format("{}: {}", name_, address.shown()), pool_.origin(),
            connect_side_input_(address, request.link), Channel(std::move(*request.input_channel))));
}

void StreamRunner::tick_side_inputs() {
    std::unique_lock lock(mutex_);
    auto feeds = side_feeds_;
    lock.unlock();
    for (auto& feed : feeds) {
        if (feed->tick())
            continue;
        lock.lock();
        std::erase(side_feeds_, feed);
        lock.unlock();
        pool_.dispose_of(std::move(feed));
    }
}

void StreamRunner::finished(const RemoteStream& from) {
    std::unique_lock lock(mutex_);
    if (&from != remote_.get() || !running_)
        return;
    lock.unlock();
    finish_sinks();
}

void StreamRunner::finish_sinks() {
    std::unique_lock lock(mutex_);
    abandon_move();
    replace_remote(nullptr);
    status_.finished = true;
    const std::shared_ptr<Sink> input_sink = input_.sink;
    lock.unlock();
    if (input_sink)
        input_sink->finish();
    sinks_.finish();
}

StreamRunnerStatus StreamRunner::status() const {
    const std::int64_t unsent = feed_.dropped();
    const std::scoped_lock lock(mutex_);
    StreamRunnerStatus status = status_;
    status.stats = with_earlier_totals(status_.stats, run_stats_);
    status.stats.frames_dropped += unsent;
    status.worker = remote_ ? remote_->worker()->id() : 0;
    return status;
}

std::size_t StreamRunner::frame_area() const {
    const Size input = source_->status().size.value_or(Size{});
    const std::scoped_lock lock(mutex_);
    const auto side = [](int length) { return std::clamp(length, 0, max_frame_side); };
    return std::max(input.area(),
                    Size{side(run_stats_.output_size.width), side(run_stats_.output_size.height)}.area());
}

} // namespace pixelmill
