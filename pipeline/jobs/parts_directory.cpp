#include "jobs/parts_directory.hpp"

#include "core/error.hpp"
#include "core/fingerprint.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <fstream>
#include <vector>

namespace pixelmill {
namespace {

namespace fs = std::filesystem;

constexpr const char* lock_name = "lock";
/// This file in a folder of segments says that they have been joined.
constexpr const char* joined_name = "joined";

fs::path parts_path_for(const fs::path& output) {
    constexpr std::size_t longest_name = 200;
    const std::string name = output.filename();
    return output.parent_path() /
           fmt::format(".{}.parts", name.size() > longest_name ? fingerprint_of(name) : name);
}

std::vector<fs::path> entries_of(const fs::path& folder) {
    std::vector<fs::path> entries;
    std::error_code failure;
    for (fs::directory_iterator entry(folder, failure), end; !failure && entry != end;
         entry.increment(failure))
        entries.push_back(entry->path());
    return entries;
}

} // namespace

PartsDirectory::PartsDirectory(const fs::path& output) : path_(parts_path_for(output)) {
    const auto failure = [&] { return Error("cannot create {}: {}", output.string(), errno_text()); };
    // Another run that is ending may remove the folder between any two of these steps.
    constexpr int most_attempts = 100;
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
        if (mkdir(path_.c_str(), 0777) != 0 && errno != EEXIST)
            throw failure();
        lock_ =
            Descriptor(open((path_ / lock_name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666));
        if (!lock_ && errno != ENOENT)
            throw failure();
        std::ignore = lock(F_RDLCK, F_OFD_SETLKW); // Without locks, no run ever removes anything.
        struct stat held {};
        struct stat named {};
        if (fstat(lock_.get(), &held) == 0 && stat((path_ / lock_name).c_str(), &named) == 0 &&
            held.st_ino == named.st_ino) {
            if (fs::is_symlink(path_))
                throw Error("cannot create {}: {} is a link", output.string(), path_.string());
            return;
        }
    }
    throw failure();
}

bool PartsDirectory::lock(short type, int command) const {
    struct flock whole_file {
        .l_type = type
    };
    return fcntl(lock_.get(), command, &whole_file) == 0;
}

template <typename Keep>
void PartsDirectory::clean_up(const Keep& keep) const {
    std::error_code ignored;
    for (const fs::path& entry : entries_of(path_)) {
        if (entry.filename() == lock_name)
            continue;
        if (!keep(entry) || !is_directory(symlink_status(entry, ignored))) {
            remove_all(entry, ignored);
            continue;
        }
        for (const fs::path& file : entries_of(entry))
            if (file.extension() != ".segment")
                remove(file, ignored);
        remove(entry, ignored); // If it is empty.
    }
}

fs::path PartsDirectory::segment_folder_for(const std::string& fingerprint) {
    segment_folder_ = path_ / fingerprint;
    if (lock(F_WRLCK, F_OFD_SETLK)) {
        clean_up([&](const fs::path& folder) { return folder == segment_folder_; });
        std::ignore = lock(F_RDLCK, F_OFD_SETLK);
    }
    if (mkdir(segment_folder_.c_str(), 0777) != 0 && errno != EEXIST)
        throw Error("cannot create {}: {}", segment_folder_.string(), errno_text());
    return segment_folder_;
}

void PartsDirectory::mark_output_complete() {
    complete_ = true;
    if (!segment_folder_.empty())
        std::ofstream(segment_folder_ / joined_name).flush();
}

PartsDirectory::~PartsDirectory() {
    // Unlock first, so that of two runs that end together, the second gets the exclusive lock.
    std::ignore = lock(F_UNLCK, F_OFD_SETLK);
    if (!lock(F_WRLCK, F_OFD_SETLK))
        return;
    struct stat held {};
    if (fstat(lock_.get(), &held) != 0 || held.st_nlink == 0)
        return;
    std::error_code ignored;
    clean_up([&](const fs::path& folder) { return !complete_ && !exists(folder / joined_name, ignored); });
    if (entries_of(path_).size() == 1) {
        remove(path_ / lock_name, ignored);
        lock_ = Descriptor(); // NFS keeps an open file under another name.
        remove(path_, ignored);
    }
}

} // namespace pixelmill
