#include "jobs/results_file.hpp"

#include "av/output/destination.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>

namespace pixelmill {
namespace {

bool is_csv(const ResultsOptions& options) {
    return options.format == ResultsOptions::Format::by_extension
               ? lower_case(options.location).ends_with(".csv")
               : options.format == ResultsOptions::Format::csv;
}

/// A list has a column for each number. Boxes come in any number, so they share one.
std::vector<std::string> csv_header(const std::vector<ResultInfo>& infos, const Results& results) {
    std::vector<std::string> header{"index", "time"};
    for (std::size_t n = 0; const Result& result : results.all()) {
        if (infos.at(n++).kind != ResultInfo::Kind::list) {
            header.push_back(result.name);
            continue;
        }
        const std::size_t row = result.row_length;
        for (std::size_t i = 0; i < result.numbers.size(); ++i)
            header.push_back(row == 1 ? fmt::format("{}[{}]", result.name, i)
                                      : fmt::format("{}[{}][{}]", result.name, i / row, i % row));
    }
    return header;
}

/// The JSON of the boxes, in quotes.
std::string boxes_cell(const Result& result) {
    std::vector<std::string> boxes;
    for (const Box& box : result.boxes())
        boxes.push_back(fmt::format("[{}, {}, {}, {}]", number_text(box.x), number_text(box.y),
                                    number_text(box.width), number_text(box.height)));
    return fmt::format(R"("[{}]")", fmt::join(boxes, ", "));
}

} // namespace

std::optional<std::filesystem::path> ResultsOptions::file() const {
    if (!wanted() || is_stream_location(location))
        return std::nullopt;
    return resolve_links(location);
}

ResultsFile::ResultsFile(ResultsOptions options, std::vector<ResultInfo> results, const SourceInfo& source,
                         const std::filesystem::path& parts_directory)
    : options_(std::move(options)), results_(std::move(results)), csv_(is_csv(options_)) {
    std::filesystem::path path = options_.location;
    int flags = O_WRONLY | O_CLOEXEC;
    if (const auto file = options_.file()) {
        require_replaceable(path, source, options_.overwrite);
        if (source.live)
            flags |= O_CREAT | O_TRUNC;
        else
            path = pending_.emplace(*file, parts_directory).path();
    }
    descriptor_ =
        Descriptor(is_standard_output(options_.location) ? fcntl(options_.standard_output, F_DUPFD_CLOEXEC, 0)
                                                         : open(path.c_str(), flags, 0666));
    if (!descriptor_)
        throw Error("cannot create {}: {}", options_.location, errno_text());
}

void ResultsFile::write(const Frame& frame) {
    write({frame.properties.index, frame.properties.input_time(), frame.side_data.results});
}

void ResultsFile::write(const ResultsLine& line) {
    if (csv_)
        write_csv(line);
    else
        unwritten_ += line.json() + '\n';
    constexpr std::size_t enough_bytes = 64 << 10;
    if (!pending_ || unwritten_.size() >= enough_bytes)
        flush();
}

void ResultsFile::write_csv(const ResultsLine& line) {
    if (!columns_) {
        const std::vector<std::string> header = csv_header(results_, line.results);
        unwritten_ += fmt::format("{}\n", fmt::join(header, ","));
        columns_ = header.size();
    }
    std::vector<std::string> cells{fmt::to_string(line.index), fmt::to_string(to_seconds(line.time))};
    for (std::size_t n = 0; const Result& result : line.results.all()) {
        if (results_.at(n++).kind == ResultInfo::Kind::boxes)
            cells.push_back(boxes_cell(result));
        else
            std::ranges::transform(result.numbers, std::back_inserter(cells), number_text);
    }
    if (cells.size() != columns_)
        throw Error(
            "cannot write {}: a result changes its length at frame {}, so write JSON lines in place of CSV",
            options_.location, line.index);
    unwritten_ += fmt::format("{}\n", fmt::join(cells, ","));
}

void ResultsFile::flush() {
    for (std::string_view rest = unwritten_; !rest.empty();) {
        const ssize_t written = ::write(descriptor_.get(), rest.data(), rest.size());
        if (written < 0 && errno != EINTR)
            throw Error("cannot write {}: {}", options_.location, errno_text());
        rest.remove_prefix(std::max<ssize_t>(written, 0));
    }
    unwritten_.clear();
}

void ResultsFile::finish() {
    flush();
    if (pending_ && options_.before_commit)
        options_.before_commit(pending_->path());
    if (pending_)
        pending_->commit(options_.overwrite ? PendingFile::IfExists::replace : PendingFile::IfExists::fail);
}

void ResultsFile::append(const std::filesystem::path& json_lines) {
    std::ifstream file(json_lines);
    for (std::string line; std::getline(file, line);)
        write(ResultsLine::parse(line));
    if (!file.eof())
        throw Error("cannot read {}: {}", json_lines.string(), errno_text());
}

bool ResultsFile::has_lines(const std::filesystem::path& file, std::size_t count) {
    std::ifstream text(file);
    return static_cast<std::size_t>(std::count(std::istreambuf_iterator<char>(text), {}, '\n')) == count;
}

} // namespace pixelmill
