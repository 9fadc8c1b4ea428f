#pragma once

#include "filter/dependencies.hpp"
#include "jobs/job.hpp"

namespace pixelmill {

/// What a file was like at one moment.
struct FileState {
    std::filesystem::path path;
    std::uintmax_t inode = 0;
    std::uintmax_t bytes = 0;
    std::filesystem::file_time_type modified;
    std::chrono::nanoseconds changed{}; ///< The inode's change time, which a rename also sets.

    /// Nothing unless it is a regular file.
    static std::optional<FileState> of(const std::filesystem::path& path);
};

/// A fingerprint of a file's first `bytes` bytes, by default of all, from samples spread over them. Throws
/// Error.
std::string sample_of(const std::filesystem::path& file, std::optional<std::uintmax_t> bytes = {});

/// The files that a job reads, as they were when it began. Make it before the input is opened. Thread-safe.
class JobFiles {
public:
    /// Throws Error.
    explicit JobFiles(const Job& job);

    /// Nothing for a URL, a pipe, numbered pictures or a missing file.
    [[nodiscard]] const std::optional<FileState>& input() const { return input_; }
    [[nodiscard]] const std::string& input_sample() const { return input_sample_; }

    enum class Scheme {
        current,
        legacy ///< That of release 0.1.0: without the pictures of undeclared arguments and the time zone.
    };
    /// A hash of all that decides the job's result: the input, the filters with the files that they read,
    /// and the options. The device and the number of jobs are no part of it, and nor is the input's folder,
    /// so machines that mount it in different places agree. Throws Error, also if the input is no file.
    [[nodiscard]] std::string fingerprint(const Job& job, Scheme scheme = Scheme::current) const;
    /// Whether `stored`, which has a legacy fingerprint, exists and is newer than the pictures that such a
    /// fingerprint leaves out.
    [[nodiscard]] bool legacy_work_is_valid(const std::filesystem::path& stored) const;

    enum class Access {
        once,      ///< Each file is opened once, so it may be moved or removed afterwards.
        repeatedly ///< Each must stay under its name.
    };
    /// Throws Error if a result could mix two versions of a file. The input may grow, as a recording does.
    void require_unchanged(Access access) const;
    /// An output whose file gets its name only after that check. This object must outlive it.
    [[nodiscard]] OutputOptions guarded(OutputOptions output, Access access) const;

private:
    struct FilterInput {
        Dependency::Kind kind;
        FileState state;
        bool side_input = false;
    };

    std::optional<FileState> input_;
    std::string input_sample_;
    std::vector<FilterInput> filter_inputs_; ///< Without the code, which the filters hold in memory.
};

} // namespace pixelmill
