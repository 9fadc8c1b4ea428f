#pragma once

#include "config/settings.hpp"
#include "daemon/state/crash_log.hpp"
#include "daemon/workers/stream_runner.hpp"

namespace pixelmill {

/// What one text in a stream's table stands for: a filter, or those of a preset.
struct ChainEntry {
    Chain filters;
    std::vector<Findings> findings; ///< Of each one's trial.
};

/// Filters that have been read and tried, by their text.
using KnownFilters = std::map<std::string, ChainEntry>;

/// A stream's settings, with its filters as they were when their files were read.
struct LoadedStream {
    StreamSettings settings;
    Chain chain;                    ///< Empty if it could not be read.
    std::vector<Findings> findings; ///< Of each filter's trial.
    /// For each count of `settings.filters` from 0 on, how many filters of `chain` those stand for.
    std::vector<std::size_t> lengths{0};
    std::string revision;        ///< Changes with the filters and the files that they read.
    std::string fault;           ///< Why the chain must not run.
    bool disabled = false;       ///< The fault is that it has made its worker fail.
    bool outputs_failed = false; ///< The fault is that its outputs cannot be opened.
    // The supervisor sets these when it applies this to the stream.
    std::string etag;               ///< Changes with the settings.
    std::vector<std::size_t> masks; ///< See `mask_indexes`.

    [[nodiscard]] std::vector<OutputSettings> outputs() const {
        return outputs_failed ? std::vector<OutputSettings>{} : settings.outputs;
    }
    /// Whether it filters as `other` does, or fails as it does.
    [[nodiscard]] bool has_chain_of(const LoadedStream& other) const {
        return revision == other.revision && fault == other.fault;
    }
    /// Whether the chain is known to leave every pixel as it is, so that outputs may have the camera's
    /// packets.
    [[nodiscard]] bool allows_copying() const;
    /// For an index in `settings.filters`. The chain must have been read.
    [[nodiscard]] ChainEntry entry(std::size_t index) const;
    /// The texts of the masks that such an index stands for, or may.
    [[nodiscard]] std::vector<std::string> mask_texts(std::size_t index) const;
    [[nodiscard]] KnownFilters known_filters() const;
    [[nodiscard]] RunnableChain runnable() const;
    [[nodiscard]] Suspect as_suspect(const std::string& name) const;
    /// A hash of the users' kernels and their parameters. Empty if all filters are built in.
    [[nodiscard]] std::string kernel_fingerprint() const;
    /// The presets, kernels, LUTs and pictures that the filters read. If the chain is unread, only the first
    /// two.
    [[nodiscard]] std::vector<std::filesystem::path> files(const std::filesystem::path& folder) const;
};

/// Reads, checks and tries chains. Thread-safe.
class StreamLoader {
public:
    /// Relative paths start at `folder`.
    StreamLoader(const WorkerPool& workers, std::filesystem::path folder)
        : workers_(workers), folder_(std::move(folder)) {}

    /// Reads and tries the filters that are not `known`. While a kernel is tried, another thread calls
    /// `meanwhile` with the chain. Throws UsageError.
    LoadedStream load(StreamSettings settings, const KnownFilters& known = {},
                      const std::function<void(const RunnableChain&)>& meanwhile = {}) const;

private:
    void validate_once(const LoadedStream& loaded) const;

    const WorkerPool& workers_;
    const std::filesystem::path folder_;
    mutable std::mutex mutex_;
    /// Validating a chain takes milliseconds, and a reload loads every stream again.
    mutable std::set<std::string> valid_revisions_;
};

/// The indexes in `settings.filters` of the filters that hide areas. One that cannot be read counts too.
std::vector<std::size_t> mask_indexes(const LoadedStream& loaded, const std::filesystem::path& folder);

/// A filter's text with every path made absolute. Throws UsageError.
std::string with_absolute_paths(const std::string& text, const std::filesystem::path& folder);

} // namespace pixelmill
