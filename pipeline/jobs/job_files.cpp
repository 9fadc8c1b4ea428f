#include "jobs/job_files.hpp"

#include "core/error.hpp"
#include "core/fingerprint.hpp"
#include "core/json.hpp"
#include "filter/parse/filter_file.hpp"
#include "filter/side_input.hpp"

#include <sys/stat.h>

#include <fstream>

namespace pixelmill {
namespace {

namespace fs = std::filesystem;

/// Reads `pieces` pieces, evenly spread over the first `bytes` bytes. If they cover those, all are read.
std::string fingerprint_pieces(const fs::path& path, std::optional<std::uintmax_t> bytes,
                               std::uintmax_t pieces) {
    constexpr std::uintmax_t piece_bytes = 16 << 10;
    std::error_code failure;
    const std::uintmax_t size = bytes ? *bytes : file_size(path, failure);
    if (failure)
        throw Error("cannot read {}: {}", path.string(), failure.message());

    pieces = std::min(pieces, size / piece_bytes + 1);
    std::ifstream file(path, std::ios::binary);
    std::string print = std::to_string(size);
    std::string piece(std::min(size, piece_bytes), '\0');
    for (std::uintmax_t i = 0; i < pieces; ++i) {
        file.seekg(
            static_cast<std::streamoff>((size - piece.size()) * i / std::max<std::uintmax_t>(1, pieces - 1)));
        if (!file.read(piece.data(), std::ssize(piece)))
            throw Error("cannot read {}: {}", path.string(), file.eof() ? "it has shrunk" : errno_text());
        print = fingerprint_of(print.append(piece));
    }
    return print;
}

bool is_long_video(const Dependency& file) {
    constexpr std::uintmax_t largest_read_whole = 64 << 20;
    std::error_code absent;
    return file.side_input && !is_picture_extension(file.path.extension()) &&
           file_size(file.path, absent) > largest_read_whole;
}

nlohmann::json describe_filter(const Filter& filter, bool legacy) {
    constexpr std::uintmax_t whole = UINT32_MAX;
    // A built-in is identified by its name, so that results stay valid when a release edits its code.
    const FilterFile& file = filter.file();
    std::vector<std::string> code;
    if (file.built_in)
        code.push_back(filter.name());
    else
        for (const auto& [name, text] : file.source.files)
            code.push_back(fingerprint_of(text));
    auto values = filter.given();
    Filter::Values contents;
    for (const Dependency& read : dependencies_of(filter)) {
        const auto state = FileState::of(read.path);
        if (!state || read.kind == Dependency::Kind::code ||
            (read.kind == Dependency::Kind::picture && legacy))
            continue;
        // A long video would take too long to read whole, so it is known as the job's input is.
        contents[read.key] +=
            is_long_video(read)
                ? sample_of(read.path) + std::to_string(state->modified.time_since_epoch().count())
                : fingerprint_pieces(read.path, {}, whole);
    }
    for (auto& [key, content] : contents) {
        // A list of pictures may name URLs among its files.
        if (const std::vector<SideInputAddress> inputs = side_inputs_of(filter, key); inputs.size() > 1)
            for (const SideInputAddress& input : inputs)
                content += '\n' + (input.kind == SideInputAddress::Kind::file ? "" : input.location);
        values[key] = content;
    }
    for (auto& [key, value] : values)
        value = fingerprint_of(value);
    return {code, values};
}

/// The settings of the first release, in the order and with the defaults that stored fingerprints rely on.
nlohmann::ordered_json first_settings() {
    const auto none = nlohmann::ordered_json::object();
    return {{"input_format", ""}, {"input_options", none}, {"start", 0},  {"duration", 0},
            {"fps", 0.0},         {"format", ""},          {"codec", ""}, {"encoder_options", none}};
}

std::chrono::nanoseconds since_epoch(const timespec& time) {
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

} // namespace

std::optional<FileState> FileState::of(const fs::path& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
        return std::nullopt;
    return FileState{.path = path,
                     .inode = status.st_ino,
                     .bytes = static_cast<std::uintmax_t>(status.st_size),
                     .modified = std::chrono::file_clock::from_sys(
                         std::chrono::sys_time<Time>(since_epoch(status.st_mtim))),
                     .changed = since_epoch(status.st_ctim)};
}

std::string sample_of(const fs::path& file, std::optional<std::uintmax_t> bytes) {
    return fingerprint_pieces(file, bytes, 16);
}

JobFiles::JobFiles(const Job& job) : input_(FileState::of(job.input.location)) {
    if (input_)
        input_sample_ = sample_of(input_->path, input_->bytes);
    for (const Dependency& file : dependencies_of(job.chain))
        if (const auto state = FileState::of(file.path); state && file.kind != Dependency::Kind::code)
            filter_inputs_.push_back({file.kind, *state, file.side_input});
}

std::string JobFiles::fingerprint(const Job& job, Scheme scheme) const {
    const bool legacy = scheme == Scheme::legacy;
    if (!input_)
        throw Error("cannot read {}: there is no such file", job.input.location);
    auto facts = nlohmann::json::array({input_sample_, input_->modified.time_since_epoch().count(),
                                        fingerprint_of(input_->path.filename().string())});
    nlohmann::json settings = nlohmann::json(job).value("result", nlohmann::json::object());
    for (const auto first = first_settings(); const auto& setting : first.items()) {
        facts.push_back(settings.value(setting.key(), nlohmann::json(setting.value())));
        settings.erase(setting.key());
    }
    for (const Filter& filter : job.chain)
        facts.push_back(describe_filter(filter, legacy));

    // What follows is added only where it applies, so that other jobs keep their fingerprints.
    if (!settings.empty())
        facts.push_back(settings);
    // Release 0.1.0 counted from the start, and gave filters no frames from before it.
    if (job.input.start > Time{} && depends_on_position(job.chain))
        facts.push_back("counted from the input's beginning");
    const auto date = std::chrono::file_clock::to_sys(input_->modified);
    for (const Filter& filter : job.chain)
        if (const std::string local = local_facts_drawn_by(filter, input_->path, date);
            !local.empty() && !legacy)
            facts.push_back(fingerprint_of(local));
    return fingerprint_of(json_text(facts));
}

bool JobFiles::legacy_work_is_valid(const fs::path& stored) const {
    struct stat status {};
    return stat(stored.c_str(), &status) == 0 &&
           std::ranges::none_of(filter_inputs_, [&](const FilterInput& file) {
               return file.kind == Dependency::Kind::picture &&
                      file.state.changed > since_epoch(status.st_ctim);
           });
}

void JobFiles::require_unchanged(Access access) const {
    const auto require = [](bool unchanged, const FileState& file) {
        if (!unchanged)
            throw Error("{} was changed, replaced or removed while it was in use", file.path.string());
    };
    const auto untouched = [](const FileState& before, const std::optional<FileState>& now) {
        return now && now->bytes == before.bytes && now->modified == before.modified;
    };
    if (const auto now = input_ ? FileState::of(input_->path) : std::nullopt;
        input_ && (access == Access::repeatedly || (now && now->inode == input_->inode)))
        require((untouched(*input_, now) || (now && now->bytes > input_->bytes)) &&
                    sample_of(input_->path, input_->bytes) == input_sample_,
                *input_);
    for (const FilterInput& file : filter_inputs_) {
        // A side input may be a video, which is read for as long as the job runs.
        const auto now = FileState::of(file.state.path);
        if (access == Access::repeatedly || (file.side_input && now && now->inode == file.state.inode &&
                                             !is_picture_extension(file.state.path.extension())))
            require(untouched(file.state, now), file.state);
    }
}

OutputOptions JobFiles::guarded(OutputOptions output, Access access) const {
    output.before_commit = [this, access, next = std::move(output.before_commit)](const fs::path& file) {
        require_unchanged(access);
        if (next)
            next(file);
    };
    return output;
}

} // namespace pixelmill
