// A long file is cut at keyframes, and each segment is a stream of its own. A segment's stream also gets the
// frames around it that its filters look at, and numbers its frames as a single pass would.
#pragma once

#include "av/input/segment_reader.hpp"
#include "av/output/segmented_output.hpp"
#include "filter/plan/planner.hpp"
#include "jobs/job_side_inputs.hpp"
#include "jobs/parts_directory.hpp"
#include "jobs/run_job.hpp"
#include "jobs/scheduling.hpp"

namespace pixelmill {

class SegmentedRun {
public:
    /// Null if segments would not help. Throws NotCuttable if they would, but the job cannot be cut.
    /// Without a parts directory, only the output "null" has segments.
    static std::unique_ptr<SegmentedRun> plan(const EngineAccess& engine, const Job& job,
                                              const JobFiles& files, const SourceInfo& source,
                                              PartsDirectory* parts_directory, const std::stop_token& stop);

    /// Does the segments that are missing, and joins all unless the job is a shard. Throws NotCuttable.
    Stream::Outcome run(Progress& progress, const std::stop_token& stop);
    [[nodiscard]] const OpenDecoders& readers() const { return readers_; }

private:
    SegmentedRun(const Job& job, const JobFiles& files, SourceInfo source, PartsDirectory* parts_directory);

    void cut(Time length, const std::stop_token& stop);
    void plan_chain();
    void open_segment_folder();
    /// The indices of the frames that the chain makes of these.
    [[nodiscard]] FrameRange made_of(FrameRange frames) const;
    [[nodiscard]] std::filesystem::path file_of(std::size_t segment) const;
    [[nodiscard]] std::filesystem::path results_file_of(std::size_t segment) const;
    [[nodiscard]] bool is_done(std::size_t segment) const;
    /// Returns false after `stop`.
    bool join(const std::stop_token& stop);
    /// The segments that this run must do. Also fills in the counts and the duration of `workload`.
    [[nodiscard]] std::vector<std::size_t> missing_segments(Progress::Workload& workload) const;
    [[nodiscard]] ThreadBudget thread_budget() const;
    [[nodiscard]] InputOptions input_for(int worker, const ThreadBudget& budget) const;
    void filter(std::size_t segment, const std::shared_ptr<SegmentReader>& reader,
                const SideInputOpener& open_side_input, int encoder_threads, Progress& progress,
                const std::stop_token& stop);

    const Job& job_;
    const JobFiles& files_;
    const SourceInfo source_;
    PartsDirectory* const parts_directory_;
    Engine* engine_ = nullptr;
    std::optional<SegmentedOutput> output_; ///< Nothing for "null".
    std::unique_ptr<ResultsFile> results_;  ///< Null unless this run joins results.
    std::filesystem::path segment_folder_;
    std::optional<JobSideInputs> side_inputs_;
    std::vector<VideoFormat> side_videos_; ///< The first formats of the side inputs that move.

    FrameIndex frame_index_;
    std::vector<std::size_t> admitted_; ///< The frames of the index that `fps` does not drop.
    std::vector<FrameRange> segments_;  ///< Ranges in `admitted_`.
    std::size_t frames_before_ = 0;     ///< The job's start, which its frames' numbers go on from.
    PlanFacts facts_;
    VideoFormat offered_; ///< What the chain makes of the first frame.
    /// They stay open until all have finished, because closing a hardware decoder stalls the others.
    OpenDecoders readers_;
};

} // namespace pixelmill
