#include "av/input/segment_reader.hpp"

#include "av/hardware/hardware.hpp"
#include "av/input/decoder.hpp"
#include "av/input/frame_import.hpp"
#include "av/input/input_description.hpp"

#include <algorithm>
#include <deque>
#include <utility>

namespace pixelmill {
namespace {

class SeekingReader final : public SegmentReader {
public:
    SeekingReader(const InputOptions& options, SourceInfo source, const FrameIndex& frame_index)
        : options_(options), address_(input_address(options)), info_(std::move(source)),
          frame_index_(frame_index), decode_policy_(options, *info_.container_info->video.codec),
          importer_(info_.container_info->video, info_.name, info_.first_format.value()) {}

    [[nodiscard]] const SourceInfo& info() const override { return info_; }
    [[nodiscard]] std::int64_t damaged_frames() const override {
        return decoder_ ? decoder_->concealed_frames() : 0;
    }

    void select(FrameRange frames, std::size_t overlap) override {
        positioned_ = positioned_ && frames.first <= remaining_.first &&
                      frames.first + kept_.size() >= remaining_.first && frames.end >= remaining_.first;
        to_repeat_ = positioned_ ? remaining_.first - frames.first : 0;
        if (!positioned_)
            kept_.clear();
        remaining_ = {frames.first + to_repeat_, frames.end};
        overlap_ = overlap;
    }

    std::optional<Item> read(const std::stop_token& stop) override {
        interrupt_.stop = stop;
        if (to_repeat_ > 0)
            return kept_[kept_.size() - to_repeat_--];
        if (remaining_.size() > 0 && !std::exchange(positioned_, true))
            seek();
        while (remaining_.size() > 0 && !stop.stop_requested()) {
            if (OwnedFrame decoded = decoder_->receive()) {
                if (const auto time = time_of(decoded->best_effort_timestamp); !time || *time >= start_)
                    return expected(std::move(decoded), time);
            } else if (std::exchange(drained_, !feed())) {
                throw NotCuttable("not all of its frames decode");
            }
        }
        return std::nullopt;
    }

private:
    [[nodiscard]] std::optional<Time> time_of(std::int64_t ticks) const {
        const ContainerInfo& file = *info_.container_info;
        const auto stated = stated_time(ticks, file.video.time_base);
        return stated ? std::optional(on_frame_clock(*stated, file.origin, to_libav(info_.time_base)))
                      : stated;
    }

    /// Opening a file costs more than seeking in it, so the demuxer stays for the next segment.
    void seek() {
        start_ = frame_index_.frames.at(remaining_.first).time;
        const auto later = std::ranges::upper_bound(frame_index_.keyframes, start_);
        start_keyframe_ = later == frame_index_.keyframes.begin() ? std::nullopt : std::optional(later[-1]);
        const Time target = start_keyframe_.value_or(start_) + info_.container_info->origin;
        if (!demuxer_ || !demuxer_->seek(target))
            demuxer_ = open_demuxer(address_, interrupt_, target - info_.container_info->beginning);
        if (decoder_)
            decoder_->restart();
        else
            decoder_.emplace(info_.container_info->video, info_.name,
                             DecoderOptions{.threads = options_.decoder_threads,
                                            .hardware = decode_policy_.in_hardware(),
                                            .decode_ahead = true,
                                            .quiet = true,
                                            .pool = options_.pool});
        drained_ = false;
    }

    /// Returns false at the end of the file.
    bool feed() {
        while (const OwnedPacket packet = demuxer_->read()) {
            if (packet->stream_index != demuxer_->video().index ||
                (start_keyframe_ && time_of(packet->pts) != start_keyframe_))
                continue;
            start_keyframe_.reset();
            decoder_->send(packet.get());
            return true;
        }
        decoder_->send(nullptr);
        return false;
    }

    Frame expected(OwnedFrame decoded, std::optional<Time> time) {
        const IndexedFrame& indexed = frame_index_.frames[remaining_.first++];
        if (time != indexed.time)
            throw NotCuttable("its frames are not those that its packets promise");

        Frame frame =
            importer_.import(std::move(decoded), {.time = indexed.time, .duration = indexed.duration});
        if (frame.format.field_order != info_.first_format->field_order)
            throw NotCuttable("only a part of it is interlaced");
        if (remaining_.size() < overlap_)
            kept_.push_back(frame);
        else
            kept_.clear();
        if (kept_.size() > overlap_)
            kept_.pop_front();
        return frame;
    }

    const InputOptions options_;
    const InputAddress address_;
    const SourceInfo info_;
    const FrameIndex& frame_index_;
    const HardwareDecodePolicy decode_policy_;
    Interrupt interrupt_;
    std::unique_ptr<Demuxer> demuxer_;
    std::optional<Decoder> decoder_;
    FrameImporter importer_;

    FrameRange remaining_;
    std::size_t overlap_ = 0;
    std::deque<Frame> kept_;    ///< The frames just before `remaining_`.
    std::size_t to_repeat_ = 0; ///< How many of those come first.
    bool positioned_ = false;   ///< The decoder is on its way to the first of `remaining_`.
    Time start_{};
    std::optional<Time> start_keyframe_; ///< The keyframe to start decoding at, until it has come.
    bool drained_ = false;
};

} // namespace

std::unique_ptr<SegmentReader> SegmentReader::open(const InputOptions& options, const SourceInfo& source,
                                                   const FrameIndex& frame_index) {
    return std::make_unique<SeekingReader>(options, source, frame_index);
}

} // namespace pixelmill
