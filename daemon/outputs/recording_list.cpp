#include "daemon/outputs/recording_list.hpp"

#include "config/field.hpp"
#include "core/files.hpp"
#include "core/time.hpp"
#include "daemon/state/state_file.hpp"

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

#include <fstream>

namespace pixelmill {
namespace {

std::filesystem::path limits_file_of(std::filesystem::path list) {
    return list.replace_extension(".json");
}

int dated_folders_in(const std::filesystem::path& pattern) {
    const std::filesystem::path folders = pattern.lexically_normal().parent_path();
    const auto first_dated = std::ranges::find_if(folders, [](const std::filesystem::path& name) {
        return name.native().find('%') != std::string::npos;
    });
    return static_cast<int>(std::distance(first_dated, folders.end()));
}

} // namespace

RecordingList::RecordingList(std::string stream, std::filesystem::path file)
    : stream_(std::move(stream)), file_(std::move(file)) {
    std::ifstream list(file_);
    for (std::string path; std::getline(list, path, '\0');) {
        stored_ = !list.eof(); // A full disk has cut the last path short, and it may name some other file.
        if (stored_)
            paths_.emplace_back(path);
    }
    if (std::error_code absent; !exists(limits_file_of(file_), absent))
        return;
    try {
        const nlohmann::json stored = load_state(limits_file_of(file_));
        const Field table(stored);
        limits_ = {.hours = table.number_at("keep_hours", 0, 1e12),
                   .megabytes = table.number_at("keep_megabytes", 0, 1e12),
                   .dated_folders = static_cast<int>(table.at("dated_folders").number(0, 1e3))};
    } catch (const Error& error) {
        warn_once(error.what());
    }
}

void RecordingList::add(const std::filesystem::path& path, const OutputSettings& output) {
    const std::scoped_lock lock(mutex_);
    set_limits(output);
    paths_.push_back(path);
    stored_ = stored_ && std::ofstream(file_, std::ios::app) << path.native() << '\0' << std::flush;
    store();
}

void RecordingList::make_room(const OutputSettings& output) {
    const std::scoped_lock lock(mutex_);
    set_limits(output);
    if (!limits_.hours && !limits_.megabytes)
        return;
    if (const std::vector<File> all = existing_files(); !all.empty())
        prune(all, all.back().bytes, 1); // The next file will be about as large as the last.
}

void RecordingList::expire_by_age(const OutputSettings& output) {
    const std::scoped_lock lock(mutex_);
    set_limits(output);
    if (!limits_.hours)
        return;
    if (const std::vector<File> all = existing_files(); !all.empty())
        prune(all, 0, too_old(all.back()) ? 0 : 1);
}

void RecordingList::expire(const std::vector<File>& later) {
    const std::scoped_lock lock(mutex_);
    if (!limits_.hours && !limits_.megabytes)
        return;
    const std::vector<File> all = existing_files();
    std::uintmax_t later_bytes = 0;
    for (const File& file : later)
        later_bytes += !all.empty() && file.written > all.back().written ? file.bytes : 0;
    prune(all, later_bytes, 0);
}

std::vector<RecordingList::File> RecordingList::files() const {
    const std::scoped_lock lock(mutex_);
    return existing_files();
}

std::vector<RecordingList::File> RecordingList::existing_files() const {
    std::vector<File> files;
    for (const std::filesystem::path& path : paths_) {
        std::error_code gone;
        File file{path, file_size(path, gone), last_write_time(path, gone)};
        if (!gone)
            files.push_back(std::move(file));
    }
    // A date in the future is wrong, and all that is known is that the file is older than the next.
    const auto now = std::chrono::file_clock::now();
    for (std::size_t i = files.size(); i-- > 0;)
        if (files[i].written > now)
            files[i].written = i + 1 < files.size() ? files[i + 1].written : now;
    return files;
}

bool RecordingList::too_old(const File& file) const {
    return limits_.hours && to_seconds(std::chrono::file_clock::now() - file.written) / 3600 > *limits_.hours;
}

void RecordingList::set_limits(const OutputSettings& output) {
    const Limits limits{output.keep_hours, output.keep_megabytes, dated_folders_in(output.target)};
    stored_ &= std::exchange(limits_, limits) == limits;
}

/// `files` are those of the list, and `other_bytes` count against its limit too.
void RecordingList::prune(const std::vector<File>& files, std::uintmax_t other_bytes,
                          std::size_t newest_to_keep) {
    std::uintmax_t bytes = other_bytes;
    for (const File& file : files)
        bytes += file.bytes;
    const auto over_limit = [&](const File& file) {
        return too_old(file) || (limits_.megabytes && static_cast<double>(bytes) > *limits_.megabytes * 1e6);
    };

    std::vector<std::filesystem::path> kept;
    for (std::size_t i = 0; i < files.size(); ++i) {
        if (i + newest_to_keep < files.size() && over_limit(files[i]) && remove(files[i].path))
            bytes -= files[i].bytes;
        else
            kept.push_back(files[i].path);
    }
    // Rewrite the list only after a deletion, so that files on a disk that is not mounted stay listed.
    if (kept.size() == files.size())
        return;
    paths_ = std::move(kept);
    stored_ = false;
    store();
}

bool RecordingList::remove(const std::filesystem::path& path) {
    std::error_code error;
    if (!std::filesystem::remove(path, error) && error) {
        warn_once(fmt::format("cannot remove old recordings from {}: {}", path.parent_path().string(),
                              error.message()));
        return false;
    }
    std::filesystem::path folder = path.parent_path();
    for (int level = 0; level < limits_.dated_folders && rmdir(folder.c_str()) == 0; ++level)
        folder = folder.parent_path();
    return true;
}

void RecordingList::store() try {
    if (stored_)
        return;
    if (paths_.empty()) {
        erase_state(file_);
        erase_state(limits_file_of(file_));
        return; // `stored_` stays false, so that the next file brings the limits back.
    }
    make_private_folder(file_.parent_path());
    std::string list;
    for (const std::filesystem::path& path : paths_)
        list += path.native() + '\0';
    write_file(file_, list);

    nlohmann::json limits{{"dated_folders", limits_.dated_folders}};
    if (limits_.hours)
        limits["keep_hours"] = *limits_.hours;
    if (limits_.megabytes)
        limits["keep_megabytes"] = *limits_.megabytes;
    store_state(limits_file_of(file_), limits);
    stored_ = true;
} catch (const Error& error) {
    warn_once(fmt::format("{}; the recording goes on", error.what()));
}

void RecordingList::warn_once(const std::string& message) {
    if (warnings_.insert(message).second)
        spdlog::warn("{}: {}", stream_, message);
}

} // namespace pixelmill
