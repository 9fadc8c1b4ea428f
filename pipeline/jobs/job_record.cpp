#include "jobs/job_record.hpp"

#include "core/files.hpp"
#include "core/fingerprint.hpp"

#include <fcntl.h>

#include <fstream>

namespace pixelmill {
namespace {

namespace fs = std::filesystem;

/// Reads and writes the record of one job's output, or of its results.
class OutputRecord {
public:
    OutputRecord(const Job& job, const JobFiles& files, fs::path output)
        : job_(job), files_(files),
          output_(std::move(output)), own_{.fingerprint = files.fingerprint(job),
                                           .input_modified =
                                               files.input()->modified.time_since_epoch().count(),
                                           .input_bytes = files.input()->bytes,
                                           .input_sample = files.input_sample()},
          unfinished_(own_) {
        // Some uploads give a file its full size first, so only the start of a broken input is sure to stay.
        unfinished_.finished = false;
        unfinished_.input_bytes = std::min<std::uintmax_t>(own_.input_bytes, 16 << 10);
        unfinished_.input_sample = sample_of(files.input()->path, unfinished_.input_bytes);
    }

    enum class Output { absent, done, from_part_of_input, foreign };

    [[nodiscard]] const JobRecord& own() const { return own_; }

    [[nodiscard]] Output examine() const {
        if (!exists(output_))
            return Output::absent;
        if (!is_regular_file(output_))
            return Output::foreign;
        const std::string key = key_of(output_);
        const auto stored = read(path_for(key));
        if (stored && stored->finished && stored->fingerprint == own_.fingerprint)
            return Output::done;
        // Release 0.1.0 left an empty file, with the fingerprint in its name.
        if (files_.legacy_work_is_valid(path_for(files_.fingerprint(job_, JobFiles::Scheme::legacy) + key)))
            return Output::done;
        return stored && job_.input_may_grow && input_continues(*stored) ? Output::from_part_of_input
                                                                         : Output::foreign;
    }

    /// Whether the file is finished. If not, allows replacing one that was made from a part of the input.
    /// Throws OutputTaken for any other.
    [[nodiscard]] bool is_done(bool& overwrite) const {
        const Output found = examine();
        if (found == Output::foreign && !overwrite)
            throw OutputTaken("{} exists, but was made with other settings or from another input",
                              output_.string());
        overwrite |= found == Output::from_part_of_input;
        return found == Output::done;
    }

    /// Makes the file's folder, and returns the function that writes the record before the file gets its
    /// name.
    [[nodiscard]] auto prepare(std::weak_ptr<Source> reading) const {
        std::error_code failure;
        if (create_directories(output_.parent_path(), failure); failure)
            throw Error("cannot create {}: {}", output_.parent_path().string(), failure.message());
        return [this, reading = std::move(reading)](const fs::path& file) {
            last_write_time(file, files_.input()->modified);
            const auto one_pass = reading.lock();
            write(file, !one_pass || !one_pass->broke_off());
        };
    }

private:
    /// `contents` is about to become the output.
    void write(const fs::path& contents, bool finished) const {
        const fs::path path = path_for(key_of(contents));
        const std::string text = json_text(finished ? own_ : unfinished_) + '\n';
        create_directory(path.parent_path());
        // Not emptied first, since another run of the same job may be reading it.
        const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
        if (!file || ::write(file.get(), text.data(), text.size()) != std::ssize(text) ||
            ftruncate(file.get(), std::ssize(text)) != 0)
            throw Error("cannot write {}: {}", path.string(), errno_text());
        // It goes to the disk ahead of the output, whose flush comes next. Waiting for it would slow batches.
        sync_file_range(file.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
    }

    [[nodiscard]] std::string key_of(const fs::path& contents) const {
        return output_.filename().string() + sample_of(contents);
    }

    [[nodiscard]] fs::path path_for(const std::string& key) const {
        return output_.parent_path() / ".pixelmill" / fingerprint_of(key);
    }

    static std::optional<JobRecord> read(const fs::path& path) try {
        return nlohmann::json::parse(std::ifstream(path)).get<JobRecord>();
    } catch (const nlohmann::json::exception&) { // It is missing or damaged.
        return std::nullopt;
    }

    /// Whether the input is the one of `earlier`, and has been written to since or was incomplete then.
    [[nodiscard]] bool input_continues(const JobRecord& earlier) const {
        const bool written =
            own_.input_modified != earlier.input_modified || own_.input_bytes > earlier.input_bytes;
        return (written || !earlier.finished) && own_.input_bytes >= earlier.input_bytes &&
               sample_of(files_.input()->path, earlier.input_bytes) == earlier.input_sample;
    }

    const Job job_;
    const JobFiles& files_;
    const fs::path output_;
    const JobRecord own_;
    JobRecord unfinished_;
};

/// The settings of the output do not change the results, so they are not in their fingerprint.
Job without_output(Job job) {
    job.output = {.location = "null"};
    return job;
}

} // namespace

RecordedRun run_unless_done(const EngineAccess& engine, Job job, Progress& progress,
                            const std::stop_token& stop,
                            const std::function<bool(const SourceInfo&)>& accept) {
    using enum RecordedRun::Result;
    const JobFiles files(job);
    std::optional<OutputRecord> output;
    std::optional<OutputRecord> results;
    if (job.output.location != "null")
        output.emplace(job, files, job.output.location);
    if (job.results.wanted())
        results.emplace(without_output(job), files, job.results.location);
    const JobRecord record = output ? output->own() : results ? results->own() : JobRecord{};
    const auto all_done = [&] {
        const auto done = [](const auto& file) {
            return !file || file->examine() == OutputRecord::Output::done;
        };
        return (output || results) && done(output) && done(results);
    };

    // Only what is missing is made.
    if (output && output->is_done(job.output.overwrite))
        job = without_output(std::move(job));
    if (results && results->is_done(job.results.overwrite))
        job.results = {};
    if ((output || results) && job.output.location == "null" && !job.results.wanted())
        return {done_before, record};

    std::shared_ptr<Source> source = open_job_input(job, stop);
    if (accept && !accept(source->info()))
        return {declined};
    if (job.output.location != "null")
        job.output.before_commit = output.value().prepare(source);
    if (job.results.wanted())
        job.results.before_commit = results.value().prepare(source);
    try {
        if (run_job(engine, job, files, std::move(source), progress, stop) == Stream::Outcome::stopped)
            return {stopped};
        return {filtered, record};
    } catch (const Error&) {
        if (all_done())
            return {done_before, record}; // Another run was quicker.
        throw;
    }
}

} // namespace pixelmill
