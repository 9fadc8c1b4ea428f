#include "stream/file_side_input.hpp"

#include "core/no_signal.hpp"

#include <spdlog/spdlog.h>

#include <cmath>

namespace pixelmill {
namespace {

/// The frame that is shown, the one that tells how long it lasts, and one to keep the decoder busy.
constexpr std::size_t frames_kept = 3;
/// Over a longer gap, seeking takes less time than decoding.
constexpr Time longest_decoded_gap = std::chrono::seconds(10);

/// By how much an input's times may be off because its clock cannot express its frame rate, as Matroska's
/// milliseconds cannot express 30 frames a second.
Time rounding_of(const SourceInfo& source) {
    constexpr Time least = std::chrono::microseconds(1);
    constexpr Time most = std::chrono::microseconds(500);
    const double tick = source.time_base.value();
    if (tick * source.frame_rate.value() <= 0)
        return least;
    const double ticks_per_frame = 1 / (source.frame_rate.value() * tick);
    const bool exact = std::abs(ticks_per_frame - std::round(ticks_per_frame)) < 1e-6;
    return least + (exact ? Time{} : std::min(from_seconds(tick / 2), most));
}

} // namespace

FileSideInput::FileSideInput(std::shared_ptr<SideFile> file, const SourceInfo& main, bool loop, int threads)
    : file_(std::move(file)), loop_(loop), threads_(threads), live_(main.live),
      tolerance_(std::max(rounding_of(main), rounding_of(file_->info()))),
      origin_(main.live ? std::nullopt : main.input_start), shown_(file_->first_frame()) {
    shown_.properties.time = {};
}

VideoFormat FileSideInput::format() const {
    const std::scoped_lock lock(mutex_);
    return shown_.format;
}

Frame FileSideInput::frame_at(Time time, const std::stop_token& stop) {
    if (file_->still())
        return file_->first_frame();
    const std::scoped_lock one_at_a_time(asking_);
    origin_ = origin_.value_or(time);
    const Time wanted = std::max(time - *origin_, Time{}) + tolerance_;
    if (!reader_.joinable() || must_seek(wanted, stop))
        start_reading(wanted);

    std::unique_lock lock(mutex_);
    wanted_ = wanted;
    drop_passed_frames();
    if (!live_)
        changed_.wait(lock, stop, [&] { return frames_.size() > 1 || ended_; });
    if (!frames_.empty())
        shown_ = frames_.front();

    const bool past_end = frames_.empty() || (frames_.size() == 1 &&
                                              wanted >= shown_.properties.time + shown_.properties.duration);
    if (failure_ && past_end) {
        if (!live_)
            throw Error("{}", *failure_);
        spdlog::warn("{}", *std::exchange(failure_, std::nullopt));
        frames_.clear();
        shown_ = no_signal_picture(shown_.format);
    }
    return shown_;
}

bool FileSideInput::must_seek(Time wanted, const std::stop_token& stop) {
    if (live_)
        return false;
    std::unique_lock lock(mutex_);
    if (wanted < shown_.properties.time)
        return true;
    const bool far_ahead =
        !ended_ && !frames_.empty() && wanted > frames_.back().properties.time + longest_decoded_gap;
    lock.unlock();
    return far_ahead && (loop_ || file_->seekable(stop));
}

void FileSideInput::start_reading(Time wanted) {
    reader_ = {};
    const std::scoped_lock lock(mutex_);
    wanted_ = wanted;
    frames_.clear();
    ended_ = false;
    failure_.reset();
    reader_ = std::jthread([this, wanted](const std::stop_token& stop) {
        std::optional<std::string> failure;
        try {
            read(wanted, stop);
        } catch (const std::exception& error) {
            failure = error.what();
        }
        const std::scoped_lock ending(mutex_);
        ended_ = true;
        failure_ = std::move(failure);
        changed_.notify_all();
    });
}

void FileSideInput::drop_passed_frames() {
    while (frames_.size() > 1 && frames_[1].properties.time <= wanted_)
        frames_.pop_front();
    changed_.notify_all();
}

void FileSideInput::read(Time from, const std::stop_token& stop) {
    for (Time offset{}; !stop.stop_requested();) {
        if (loop_ && from > longest_decoded_gap && !file_->length())
            file_->seekable(stop); // The index tells the length.
        if (const auto length = file_->length(); loop_ && length)
            offset = std::max(offset, from - from % *length);
        try {
            if (!read_round(from - offset, offset, stop))
                return;
            offset += file_->length().value();
        } catch (const NotCuttable&) {
            file_->stop_seeking();
            offset = {};
        }
    }
}

bool FileSideInput::read_round(Time from, Time offset, const std::stop_token& stop) {
    const std::unique_ptr<Source> source = file_->read_from(from, threads_, stop);
    const Time first = file_->first_frame().properties.time;
    std::optional<IndexedFrame> last;
    while (std::optional<Frame> frame = next_frame_of(*source, stop)) {
        last = {frame->properties.time, frame->properties.duration};
        frame->properties.time += offset - first;
        add(std::move(*frame), stop);
    }
    // A live stream plays a file that is cut short as far as it goes, as it does its own input.
    if (const auto cause = source->broke_off(); cause && !live_)
        throw Error("{}", *cause);
    if (stop.stop_requested() || !last)
        return false;
    file_->note_end(*last);
    return loop_ && last->time > first;
}

void FileSideInput::add(Frame frame, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!frames_.empty() && frame.properties.time <= frames_.back().properties.time)
        return; // The reader has started again from the beginning.
    frames_.push_back(std::move(frame));
    drop_passed_frames();
    changed_.wait(lock, stop, [&] { return frames_.size() < frames_kept; });
}

InputOptions side_input_options(const SideInputAddress& address, int threads, std::optional<FramePool> pool) {
    static std::atomic<std::int64_t> software_pixels = 0; // All side inputs share the cores.
    const bool file = address.kind == SideInputAddress::Kind::file;
    // An absolute path cannot be taken for a URL, or for standard input.
    return {.location = file ? std::filesystem::absolute(address.location).lexically_normal().native()
                             : address.location,
            .decoder_threads = threads,
            .software_pixels = &software_pixels,
            .pool = std::move(pool)};
}

} // namespace pixelmill
