#include "stream/side_file.hpp"

#include "av/input/live_input.hpp"
#include "av/input/segment_reader.hpp"
#include "av/output/output.hpp"
#include "pictures/picture_info.hpp"

#include <spdlog/spdlog.h>

#include <cmath>

namespace pixelmill {
namespace {

/// Decoding this much from the start takes less time than indexing a file may.
constexpr Time least_side_seek = std::chrono::seconds(2);

/// A source whose first frame has been taken out, with that frame put back.
class Rewound final : public Source {
public:
    Rewound(Frame first, std::unique_ptr<Source> rest) : first_(std::move(first)), rest_(std::move(rest)) {}

    [[nodiscard]] const SourceInfo& info() const override { return rest_->info(); }
    [[nodiscard]] std::optional<std::string> broke_off() const override { return rest_->broke_off(); }

    std::optional<Item> read(const std::stop_token& stop) override {
        if (first_)
            return *std::exchange(first_, std::nullopt);
        return rest_->read(stop);
    }

private:
    std::optional<Frame> first_;
    std::unique_ptr<Source> rest_;
};

} // namespace

std::optional<Frame> next_frame_of(Source& source, const std::stop_token& stop) {
    while (auto item = source.read(stop))
        if (auto* frame = std::get_if<Frame>(&*item))
            return std::move(*frame);
    return std::nullopt;
}

SideFile::SideFile(InputOptions options, const std::stop_token& stop)
    : options_(std::move(options)), opened_(open_input(options_, stop)) {
    info_ = opened_->info();
    if (const auto cause = opened_->broke_off(); cause && info_.picture)
        throw Error("{}", *cause);
    std::optional<Frame> first = next_frame_of(*opened_, stop);
    if (!first)
        throw Error("cannot read {}: interrupted", info_.name);
    first_ = std::move(*first);
    still_ = info_.snapshot || (info_.picture && !info_.picture->animated());
    // libav reads formats such as BMP and PPM as videos, and does not say how many frames they have.
    const bool may_be_still = !info_.picture && is_local(info_) &&
                              is_picture_extension(std::filesystem::path(options_.location).extension());
    if (may_be_still)
        still_ = !next_frame_of(*opened_, stop);
    if (still_ || may_be_still || info_.live)
        opened_.reset();
}

bool SideFile::seekable(const std::stop_token& stop) {
    const std::scoped_lock lock(indexing_);
    if (!index_ && !info_.picture && is_local(info_)) {
        try {
            FrameIndex index = index_frames(options_, info_, stop);
            if (stop.stop_requested() || index.frames.empty())
                return false;
            note_end(index.frames.back());
            index_ = std::move(index);
        } catch (const NotCuttable& reason) {
            spdlog::debug("{} is read from its start: {}", info_.name, reason.what());
            index_.emplace();
        }
    }
    return index_ && !index_->frames.empty() && !index_is_wrong_;
}

void SideFile::stop_seeking() {
    index_is_wrong_ = true;
    const std::scoped_lock lock(mutex_);
    length_.reset();
}

std::unique_ptr<Source> SideFile::read_from(Time time, int threads, const std::stop_token& stop) {
    InputOptions options = options_;
    options.decoder_threads = threads > 0 ? threads : options.decoder_threads;
    if (time >= least_side_seek && seekable(stop)) {
        const std::vector<IndexedFrame>& frames = index_.value().frames;
        const auto later =
            std::ranges::upper_bound(frames, first_.properties.time + time, {}, &IndexedFrame::time);
        auto reader = SegmentReader::open(options, info_, *index_);
        reader->select({static_cast<std::size_t>(std::max<std::ptrdiff_t>(later - frames.begin() - 1, 0)),
                        frames.size()});
        return reader;
    }
    if (const std::scoped_lock lock(mutex_); opened_)
        return std::make_unique<Rewound>(first_, std::move(opened_));
    return open_input(options, stop);
}

std::optional<Time> SideFile::length() const {
    const std::scoped_lock lock(mutex_);
    return length_;
}

void SideFile::note_end(const IndexedFrame& last) {
    Time length = last.time + last.duration - first_.properties.time;
    // Where times are rounded, as to milliseconds, the error would add up with each loop.
    if (const double rate = info_.frame_rate.value(); rate > 0) {
        const Time whole_frames = from_seconds(std::round(to_seconds(length) * rate) / rate);
        if (std::chrono::abs(whole_frames - length) <= std::chrono::milliseconds(2))
            length = whole_frames;
    }
    const std::scoped_lock lock(mutex_);
    length_ = length_.value_or(std::max<Time>(length, std::chrono::milliseconds(1)));
}

} // namespace pixelmill
