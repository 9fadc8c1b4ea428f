#include "jobs/parallel_decoder.hpp"

#include <functional>
#include <utility>

namespace pixelmill {

ParallelDecoder::ParallelDecoder(InputOptions input, SourceInfo source, const FrameIndex& index,
                                 std::vector<FrameRange> segments, const Options& options)
    : input_(std::move(input)), info_(std::move(source)), index_(index), segments_(std::move(segments)),
      decoders_(options.decoders) {
    for (std::size_t first = 0; first < decoders_; ++first) {
        Worker& worker = workers_.emplace_back(options.frames_ahead);
        worker.thread = std::jthread(
            [this, &worker, first](const std::stop_token& stop) { decode(worker, first, stop); });
    }
}

ParallelDecoder::~ParallelDecoder() {
    for (Worker& worker : workers_)
        worker.thread.request_stop();
    workers_.clear();
    report_damaged_packets(info_.name, damaged_);
}

void ParallelDecoder::decode(Worker& worker, std::size_t first_segment, const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, [&] { worker.frames.cancel(); });
    try {
        const auto reader = SegmentReader::open(input_, info_, index_);
        for (std::size_t i = first_segment; i < segments_.size() && !stop.stop_requested(); i += decoders_) {
            reader->select(segments_[i]);
            while (auto item = reader->read(stop))
                worker.frames.push(std::get<Frame>(std::move(*item)));
        }
        damaged_ += reader->damaged_frames();
        // Closing a hardware decoder stalls the others.
        sleep_until(Clock::time_point::max(), stop);
    } catch (...) {
        worker.failure = std::current_exception();
    }
    worker.frames.close();
}

std::optional<Source::Item> ParallelDecoder::read(const std::stop_token& stop) {
    if (segment_ == segments_.size())
        return std::nullopt;
    Worker& worker = workers_[segment_ % decoders_];
    const std::stop_callback on_stop(stop, [&] { worker.frames.cancel(); });
    std::optional<Frame> frame = worker.frames.pop();
    if (stop.stop_requested())
        return std::nullopt;
    if (!frame)
        std::rethrow_exception(worker.failure);
    if (++taken_ == segments_[segment_].size()) {
        ++segment_;
        taken_ = 0;
    }
    return std::move(*frame);
}

} // namespace pixelmill
