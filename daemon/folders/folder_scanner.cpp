#include "daemon/folders/folder_scanner.hpp"

#include "av/input/input.hpp"
#include "core/error.hpp"
#include "core/fingerprint.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/inotify.h>
#include <sys/vfs.h>

#include <array>

namespace pixelmill {
namespace {

bool hidden_or_partial(const std::filesystem::path& path) {
    static const std::set<std::string> partial{".part", ".partial", ".filepart", ".crdownload", ".tmp"};
    return path.filename().native().starts_with('.') || partial.contains(path.extension());
}

std::string version_of(const std::filesystem::path& root, const std::filesystem::path& path) {
    std::error_code gone;
    return fingerprint_of(fmt::format("{} {} {}", file_size(root / path, gone),
                                      last_write_time(root / path, gone).time_since_epoch().count(),
                                      path.native()));
}

/// NFS and SMB clients refuse a lease unless the server has delegated the file to them, even if nobody writes
/// it.
bool is_on_network(const Descriptor& file) {
    struct statfs system {};
    fstatfs(file.get(), &system);
    const auto type = static_cast<std::uint32_t>(system.f_type);
    return type == NFS_SUPER_MAGIC || type == CIFS_SUPER_MAGIC || type == SMB2_SUPER_MAGIC;
}

/// The system grants no read lease on a file that is open for writing. Unlike inotify, that also shows
/// writers that opened it before the watch began. Only the file's owner and root can ask; others get nothing.
std::optional<bool> open_for_writing(const std::filesystem::path& path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
    if (is_on_network(file))
        return std::nullopt;
    if (fcntl(file.get(), F_SETLEASE, F_RDLCK) == 0)
        return false;
    return errno == EAGAIN ? std::optional(true) : std::nullopt;
}

} // namespace

FolderScanner::FolderScanner(std::filesystem::path root, std::filesystem::path ignored, Time settle_time)
    : root_(std::move(root)), ignored_(std::move(ignored)), settle_time_(settle_time),
      events_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {}

std::vector<ScannedFile> FolderScanner::scan() {
    std::vector<ScannedFile> files;
    read_events();
    sizes_.clear();
    list({}, files);
    std::ranges::sort(files, {}, &ScannedFile::path);
    const auto now = Clock::now();
    std::map<std::string, SeenFile> seen;
    for (ScannedFile& file : files) {
        const auto known = seen_.find(file.version);
        const SeenFile history = seen[file.version] =
            known != seen_.end() ? known->second : SeenFile{now, looks_like_media(root_ / file.path)};
        file.settled = now - history.first >= settle_time_;
    }
    seen_ = std::move(seen);
    std::erase_if(files, [&](const ScannedFile& file) { return !seen_.at(file.version).media; });
    return files;
}

void FolderScanner::list(const std::filesystem::path& folder, std::vector<ScannedFile>& files) {
    const std::filesystem::path full_path = root_ / folder;
    constexpr auto wanted = IN_CREATE | IN_MODIFY | IN_CLOSE_WRITE | IN_DELETE | IN_MOVE;
    if (const int watch = inotify_add_watch(events_.get(), full_path.c_str(), wanted); watch >= 0)
        watches_[watch] = folder;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(full_path, error), end; !error && entry != end;
         entry.increment(error)) {
        std::error_code gone;
        const auto status = entry->symlink_status(gone);
        const std::filesystem::path path = folder / entry->path().filename();
        if (hidden_or_partial(path))
            continue;
        if (is_directory(status) && !equivalent(entry->path(), ignored_, gone))
            list(path, files);
        else if (is_regular_file(status) && (sizes_[path] = entry->file_size(gone)) > 0)
            files.push_back({path, version_of(root_, path)});
    }
    if (error && folder.empty())
        throw Error("cannot read {}: {}", root_.string(), error.message());
}

void FolderScanner::read_events() {
    alignas(inotify_event) std::array<char, 16384> buffer{};
    for (ssize_t bytes = 0; (bytes = read(events_.get(), buffer.data(), buffer.size())) > 0;) {
        for (const char* next = buffer.data(); next < buffer.data() + bytes;) {
            const auto& event = *reinterpret_cast<const inotify_event*>(next);
            next += sizeof event + event.len;
            if (event.mask & IN_Q_OVERFLOW) // A close may have been missed.
                being_written_.clear();
            else if (event.mask & IN_IGNORED)
                watches_.erase(event.wd);
            else if (event.len > 0)
                handle_event(watches_[event.wd] / event.name, event.mask);
        }
    }
}

/// Setting a file's time is reported like a write, but no close follows. So only a write that changes the
/// size shows a writer.
void FolderScanner::handle_event(const std::filesystem::path& path, std::uint32_t mask) {
    std::error_code gone;
    if (mask & IN_CREATE) {
        sizes_[path] = 0;
    } else if (!(mask & IN_MODIFY)) {
        sizes_.erase(path);
        being_written_.erase(path);
    } else if (const auto size = sizes_.find(path);
               size != sizes_.end() && size->second != file_size(root_ / path, gone)) {
        being_written_.insert(path);
    }
}

bool FolderScanner::complete(const ScannedFile& file) {
    read_events();
    return file.settled && version_of(root_, file.path) == file.version &&
           !open_for_writing(root_ / file.path).value_or(being_written_.contains(file.path));
}

} // namespace pixelmill
