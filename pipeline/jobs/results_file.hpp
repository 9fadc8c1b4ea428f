#pragma once

#include "core/files.hpp"
#include "core/sink.hpp"

#include <functional>

namespace pixelmill {

/// Where a job writes each frame's results.
struct ResultsOptions {
    enum class Format { by_extension, json_lines, csv };
    static inline const std::vector<std::string> format_names{"auto", "jsonl", "csv"};

    std::string location; ///< A file, a pipe or "-". Empty if no results are wanted.
    Format format = Format::by_extension;
    bool overwrite = false;
    int standard_output = 1; ///< The descriptor that "-" is written to.
    /// Called with the complete file, just before it gets its name.
    std::function<void(const std::filesystem::path&)> before_commit;

    [[nodiscard]] bool wanted() const { return !location.empty(); }
    /// The file that they replace or make, behind any links. Nothing for a pipe, or if none are wanted.
    [[nodiscard]] std::optional<std::filesystem::path> file() const;
};

/// Writes a line for each frame. A file gets its name only when it is complete, unless the source is live:
/// then, as for a pipe, each line can be read at once.
class ResultsFile final : public ResultsSink {
public:
    /// `results` are those of the chain. The unfinished file lies in `parts_directory`, if that is given.
    /// Throws Error if the file cannot be made or may not be replaced.
    ResultsFile(ResultsOptions options, std::vector<ResultInfo> results, const SourceInfo& source,
                const std::filesystem::path& parts_directory = {});

    void write(const Frame& frame) override;
    void write(const ResultsLine& line);
    void finish() override;

    /// Appends the lines of a file of JSON lines. Throws Error.
    void append(const std::filesystem::path& json_lines);
    /// Whether there is a file with just this many whole lines.
    [[nodiscard]] static bool has_lines(const std::filesystem::path& file, std::size_t count);

private:
    void write_csv(const ResultsLine& line);
    void flush();

    const ResultsOptions options_;
    const std::vector<ResultInfo> results_;
    const bool csv_;
    std::optional<PendingFile> pending_;
    Descriptor descriptor_;
    std::string unwritten_;
    std::optional<std::size_t> columns_; ///< Of a CSV file, once it has its header.
};

} // namespace pixelmill
