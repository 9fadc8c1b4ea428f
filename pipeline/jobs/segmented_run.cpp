#include "jobs/segmented_run.hpp"

#include "av/output/destination.hpp"
#include "core/fingerprint.hpp"
#include "filter/chain_results.hpp"
#include "filter/retiming.hpp"
#include "jobs/decoding_choice.hpp"
#include "jobs/lead_in.hpp"
#include "jobs/scheduling.hpp"

#include <spdlog/spdlog.h>

#include <atomic>
#include <future>

namespace pixelmill {
namespace {

/// Passes on only the frames whose index is in a range. It refuses to finish a segment if one of the job's
/// files has changed since the job began.
class WindowSink final : public Sink {
public:
    WindowSink(std::unique_ptr<Sink> sink, FrameRange window, const JobFiles& files)
        : sink_(std::move(sink)), window_(window), files_(files) {}

    [[nodiscard]] bool wants_pictures() const override { return sink_->wants_pictures(); }
    [[nodiscard]] VideoFormat accept(const VideoFormat& offered) override { return sink_->accept(offered); }
    [[nodiscard]] bool takes_any_strides() const override { return sink_->takes_any_strides(); }

    void write(const Frame& frame) override {
        if (const auto index = static_cast<std::size_t>(frame.properties.index);
            index >= window_.first && index < window_.end)
            sink_->write(frame);
    }

    void finish() override {
        files_.require_unchanged(JobFiles::Access::repeatedly);
        sink_->finish();
    }

private:
    const std::unique_ptr<Sink> sink_;
    const FrameRange window_;
    const JobFiles& files_;
};

/// `kept` says that the segments are files.
Time segment_length_for(const Job& job, const SourceInfo& source, bool kept) {
    // A filter that retimes makes each segment decode many frames of its neighbours.
    if ((kept ? !job.wants_only_results() : job.shard.has_value()) || changes_timing(job.chain))
        return segment_length;
    constexpr int segments_to_share = 128;
    return std::clamp<Time>(source.duration.value_or(Time::max()) / segments_to_share, short_segment_length,
                            segment_length);
}

} // namespace

SegmentedRun::SegmentedRun(const Job& job, const JobFiles& files, SourceInfo source,
                           PartsDirectory* parts_directory)
    : job_(job), files_(files), source_(std::move(source)), parts_directory_(parts_directory) {
    if (parts_directory && !job.wants_only_results())
        output_.emplace(files.guarded(job.output, JobFiles::Access::repeatedly),
                        with_output_rate(source_, job));
}

std::unique_ptr<SegmentedRun> SegmentedRun::plan(const EngineAccess& engine, const Job& job,
                                                 const JobFiles& files, const SourceInfo& source,
                                                 PartsDirectory* parts_directory,
                                                 const std::stop_token& stop) {
    const bool kept =
        parts_directory && !is_picture_extension(std::filesystem::path(job.output.location).extension());

    const Time length = segment_length_for(job, source, parts_directory != nullptr);
    const Time duration = source.duration.value_or(Time::max());
    if (!source.first_format || source.picture || duration < shortest_cut_file(length) || !files.input())
        return nullptr;
    // Otherwise the segments are only for speed.
    const bool resumable = kept && (job.shard || duration >= shortest_cut_file(segment_length));
    if (!resumable && !(job.output.location == "null" && wants_parallel_decoding(job)))
        return nullptr;

    // Lines for a pipe must leave in order, and at once.
    if (job.results.wanted() && !job.results.file())
        return nullptr;

    std::unique_ptr<SegmentedRun> run(new SegmentedRun(job, files, source, parts_directory));
    if (run->output_ && !job.shard)
        run->output_->require_place();
    if (job.results.wanted() && !job.shard)
        require_replaceable(job.results.location, source, job.results.overwrite);
    // The video engine's driver starts while the frames are indexed.
    const auto video_engine_probe =
        std::async(std::launch::async, [&] { return wants_video_engine(job, source); });
    run->cut(length, stop);
    if (run->segments_.size() < 2 || stop.stop_requested() ||
        !(resumable || job.shard || job.jobs || outruns_frame_threads(run->segments_, job.cores)))
        return nullptr;
    run->engine_ = &engine();
    run->side_inputs_.emplace(*run->engine_, job, source, stop);
    run->plan_chain();
    run->frames_before_ = frames_before(job, source, stop);
    return run;
}

void SegmentedRun::cut(Time length, const std::stop_token& stop) {
    frame_index_ = index_frames(job_.input, source_, stop);
    admitted_ = admitted_frames(frame_index_, job_.fps);
    const auto admitted_before = [&](std::size_t frame) {
        return static_cast<std::size_t>(std::ranges::lower_bound(admitted_, frame) - admitted_.begin());
    };
    for (const FrameRange decoded : segments_of(frame_index_, length))
        if (const FrameRange own{admitted_before(decoded.first), admitted_before(decoded.end)};
            own.size() > 0)
            segments_.push_back(own);
}

void SegmentedRun::plan_chain() {
    offered_ = *source_.first_format;
    const Acceptor accept = [&](const VideoFormat& offered) {
        offered_ = offered;
        return output_ ? output_->accept(offered) : offered;
    };
    facts_ = facts_of(*make_plan(*engine_, {.input = *source_.first_format,
                                            .chain = job_.chain,
                                            .outputs = {job_.wants_only_results() ? Acceptor() : accept},
                                            .stream_name = source_.name,
                                            .load_subtitles = source_.load_subtitles,
                                            .open_side_input = side_inputs_->opener()}));
    if (facts_.recursions > 0)
        throw NotCuttable("a filter keeps state, follows a cadence, or reads its own earlier output");
    if (job_.fps && facts_.rate_factor != Rational{1, 1})
        throw NotCuttable("--fps comes after a filter that changes the rate");
    side_inputs_->require_cuttable();
    side_videos_ = side_inputs_->video_formats();
    for (const Notice& notice : facts_.notices)
        notice.log(source_.name);
}

void SegmentedRun::open_segment_folder() {
    const auto name_in = [&](JobFiles::Scheme scheme) {
        // In segments from release 0.1.0, a side input stays at its first frame.
        return fingerprint_of(files_.fingerprint(job_, scheme) + (output_ ? output_->signature() : "") +
                              (side_videos_.empty() ? "" : "side videos"));
    };
    const std::string name = name_in(JobFiles::Scheme::current);
    const std::filesystem::path legacy = parts_directory_->path() / name_in(JobFiles::Scheme::legacy);
    if (std::error_code taken; files_.legacy_work_is_valid(legacy))
        rename(legacy, parts_directory_->path() / name, taken);
    segment_folder_ = parts_directory_->segment_folder_for(name);
}

FrameRange SegmentedRun::made_of(FrameRange frames) const {
    const auto factor =
        static_cast<std::size_t>(facts_.rate_factor.num); // Only a recursion gives a fraction.
    return {frames.first * factor, frames.end * factor};
}

std::filesystem::path SegmentedRun::file_of(std::size_t segment) const {
    return segment_folder_ /
           fmt::format("{:09}-{}.segment", segments_[segment].first, segments_[segment].size());
}

std::filesystem::path SegmentedRun::results_file_of(std::size_t segment) const {
    return file_of(segment).replace_extension(".results.segment");
}

bool SegmentedRun::is_done(std::size_t segment) const {
    return parts_directory_ && (!output_ || SegmentedOutput::is_whole(file_of(segment))) &&
           (!job_.results.wanted() ||
            ResultsFile::has_lines(results_file_of(segment), made_of(segments_[segment]).size()));
}

std::vector<std::size_t> SegmentedRun::missing_segments(Progress::Workload& workload) const {
    std::vector<std::size_t> missing;
    for (std::size_t segment = 0; segment < segments_.size(); ++segment) {
        if (job_.shard && !job_.shard->has(segment))
            continue;
        const FrameRange frames = segments_[segment];
        ++workload.segments;
        if (is_done(segment)) {
            workload.frames_reused += static_cast<std::int64_t>(made_of(frames).size());
        } else {
            const IndexedFrame& last = frame_index_.frames[admitted_[frames.end - 1]];
            *workload.duration +=
                last.time + last.duration - frame_index_.frames[admitted_[frames.first]].time;
            missing.push_back(segment);
        }
    }
    return missing;
}

ThreadBudget SegmentedRun::thread_budget() const {
    const bool video_engine = wants_video_engine(job_, source_);
    std::size_t side_pixels = 0;
    for (const VideoFormat& video : side_videos_)
        side_pixels += video.size.area();
    return ThreadBudget(
        {.cores = job_.cores,
         .segments = static_cast<int>(segments_.size()),
         .inputs = 1 + static_cast<int>(side_videos_.size()),
         .jobs = job_.jobs,
         .jobs_within_memory = std::min(jobs_within_memory(*source_.first_format, false),
                                        jobs_within_memory(offered_, output_.has_value(), side_pixels)),
         .video_engine = video_engine,
         .ample_video_engine = video_engine && video_engine_suffices(source_),
         .encodes = output_.has_value()});
}

InputOptions SegmentedRun::input_for(int worker, const ThreadBudget& budget) const {
    InputOptions input = job_.input;
    if (input.decoding == Decoding::automatic)
        input.decoding = worker < budget.in_hardware ? Decoding::hardware : Decoding::software;
    input.decoder_threads = budget.decoder_threads;
    input.pool = engine_->make_frame_pool();
    return input;
}

void SegmentedRun::filter(std::size_t segment, const std::shared_ptr<SegmentReader>& reader,
                          const SideInputOpener& open_side_input, int encoder_threads, Progress& progress,
                          const std::stop_token& stop) {
    const FrameRange own = segments_[segment];
    const FrameRange fed{own.first - std::min<std::size_t>(own.first, facts_.earlier_frames),
                         std::min(own.end + facts_.later_frames, admitted_.size())};
    // Frames that are dropped must be checked too: they decide which of the later ones are.
    reader->select(
        {admitted_[fed.first], fed.end < admitted_.size() ? admitted_[fed.end] : frame_index_.frames.size()},
        facts_.earlier_frames + facts_.later_frames);

    std::vector<std::shared_ptr<Sink>> sinks;
    const auto add = [&](std::unique_ptr<Sink> sink) {
        sinks.push_back(std::make_shared<WindowSink>(
            std::move(sink), made_of({frames_before_ + own.first, frames_before_ + own.end}), files_));
    };
    if (job_.results.wanted())
        add(std::make_unique<ResultsFile>(
            ResultsOptions{.location = results_file_of(segment), .overwrite = true}, results_of(job_.chain),
            source_));
    if (!job_.wants_only_results())
        add(output_ ? output_->open_segment(file_of(segment), made_of(own).size(), encoder_threads)
                    : open_output(job_.output, source_));
    Stream stream(*engine_, reader, job_.chain, std::move(sinks),
                  {.name = source_.name,
                   .fps = job_.fps,
                   .open_side_input = open_side_input,
                   .first_index = static_cast<std::int64_t>(frames_before_ + fed.first),
                   .lead_in = fed.first == 0
                                  ? lead_in_of(job_, source_, static_cast<std::int64_t>(frames_before_))
                                  : LeadIn(),
                   .first_time = frame_index_.frames.front().time,
                   .announced = facts_.notices});
    progress.run(stream, stop, made_of(fed).size() - made_of(own).size());
}

bool SegmentedRun::join(const std::stop_token& stop) {
    std::vector<std::filesystem::path> files;
    for (std::size_t segment = 0; segment < segments_.size() && !stop.stop_requested(); ++segment) {
        files.push_back(file_of(segment));
        if (results_)
            results_->append(results_file_of(segment));
    }
    if (stop.stop_requested() || (output_ && !output_->join(files, job_.input, stop)))
        return false;
    if (results_)
        results_->finish();
    return true;
}

Stream::Outcome SegmentedRun::run(Progress& progress, const std::stop_token& stop) try {
    if (parts_directory_)
        open_segment_folder();
    if (output_ && !job_.shard)
        output_->prepare_join();
    if (job_.results.wanted() && !job_.shard)
        results_ = open_results(job_, files_, JobFiles::Access::repeatedly, source_);
    Progress::Workload workload{.duration = Time{}};
    const std::vector<std::size_t> missing = missing_segments(workload);
    const ThreadBudget budget = thread_budget();
    workload.jobs = budget.jobs;
    progress.begin(workload);
    if (workload.frames_reused > 0)
        spdlog::info("{}: {} of {} segments are done already", source_.name,
                     workload.segments - missing.size(), workload.segments);

    WorkQueue queue(missing.size(), budget.jobs);
    std::atomic<std::int64_t> damaged = 0;
    readers_.resize(budget.jobs);
    parallel_for(budget.jobs, stop, [&](int worker, const std::stop_token& worker_stop) {
        const std::shared_ptr<SegmentReader>& reader = readers_[worker] =
            SegmentReader::open(input_for(worker, budget), source_, frame_index_);
        const SideInputOpener open_side_input = side_inputs_->opener(budget.decoder_threads);
        for (std::optional<std::size_t> item; !worker_stop.stop_requested() && (item = queue.next(worker));)
            filter(missing[*item], reader, open_side_input,
                   budget.encoder_threads(static_cast<int>(queue.concurrency_at(*item))), progress,
                   worker_stop);
        damaged += reader->damaged_frames();
    });
    report_damaged_packets(source_.name, damaged);

    const bool stopped = stop.stop_requested() || (!job_.shard && !join(stop));
    return stopped ? Stream::Outcome::stopped : Stream::Outcome::finished;
} catch (const Error&) {
    files_.require_unchanged(JobFiles::Access::repeatedly); // A changed file is the likelier cause.
    throw;
}

} // namespace pixelmill
