// A long file is cut at keyframes, and each segment is a stream of its own. A segment's stream also gets the
// frames around it that its filters look at, and starts its count where a single pass would be.
#pragma once

#include "filter/planner.hpp"
#include "media/segments/segment_reader.hpp"
#include "media/segments/segmented_output.hpp"
#include "stream/files/staffing.hpp"
#include "stream/files/task.hpp"
#include "stream/files/workshop.hpp"

namespace pixelmill {

class SegmentedRun {
public:
    /// Null where segments would bring nothing. Throws NotCuttable where they would, but cannot be had.
    /// Without a workshop only the output "null" has segments.
    static std::unique_ptr<SegmentedRun> plan(const EngineAccess& engine, const FileJob& job,
                                              const JobFiles& files, const SourceInfo& source,
                                              Workshop* workshop, const std::stop_token& stop);

    /// Does the segments that are missing, and joins all unless the job is a shard. Throws NotCuttable.
    Stream::Outcome run(Tally& tally, const std::stop_token& stop);

private:
    SegmentedRun(const FileJob& job, const JobFiles& files, SourceInfo source, Workshop* workshop);

    void cut(const std::stop_token& stop);
    void plan_chain();
    void open_shelf();
    [[nodiscard]] std::filesystem::path file_of(std::size_t segment) const;
    /// The segments that this run must do. The others' frames are added to the outlook.
    [[nodiscard]] std::vector<std::size_t> missing_segments(Tally::Outlook& outlook) const;
    [[nodiscard]] Staffing staffing() const;
    [[nodiscard]] InputOptions input_for(int worker, const Staffing& staff) const;
    void filter(std::size_t segment, const std::shared_ptr<SegmentReader>& reader, int encoder_threads,
                Tally& tally, const std::stop_token& stop);

    const FileJob& job_;
    const JobFiles& files_;
    const SourceInfo source_;
    Workshop* const workshop_;
    Engine* engine_ = nullptr;
    std::optional<SegmentedOutput> output_; ///< Nothing for "null".
    std::filesystem::path shelf_;

    Survey survey_;
    std::vector<std::size_t> admitted_; ///< The surveyed frames that enter the chain.
    std::vector<FrameRange> segments_;  ///< Of `admitted_`.
    PlanFacts facts_;
    VideoFormat offered_; ///< By the chain, for the first frame.
};

} // namespace pixelmill
