#pragma once

#include "core/files.hpp"
#include "core/waiting.hpp"

#include <filesystem>
#include <map>
#include <set>
#include <vector>

namespace pixelmill {

struct ScannedFile {
    std::filesystem::path path; ///< Within the folder.
    std::string version;        ///< A fingerprint of the path, the size and the time of the last change.
    bool settled = false;       ///< It has not changed for a while.
};

/// Finds the files in a tree, and tells which of them have been written completely. Not thread-safe.
///
/// It lists the tree again and again, which works on network file systems too. A writer on another machine
/// sends no event, so there a file counts as written once it stops changing. Local writers are also waited
/// for until they close the file, however long they pause.
class FolderScanner {
public:
    /// The folder `ignored` is skipped if it lies in the tree.
    FolderScanner(std::filesystem::path root, std::filesystem::path ignored, Time settle_time);

    /// Videos and pictures that are neither hidden nor marked as partial, sorted. Links are not followed.
    /// Throws Error.
    std::vector<ScannedFile> scan();
    /// Whether the file is still as it was found, and no local process has it open for writing.
    [[nodiscard]] bool complete(const ScannedFile& file);

private:
    struct SeenFile {
        Clock::time_point first;
        bool media = false;
    };

    void list(const std::filesystem::path& folder, std::vector<ScannedFile>& files);
    void read_events();
    void handle_event(const std::filesystem::path& path, std::uint32_t mask);

    const std::filesystem::path root_;
    const std::filesystem::path ignored_;
    const Time settle_time_;
    std::map<std::string, SeenFile> seen_; ///< By version.
    Descriptor events_;
    std::map<int, std::filesystem::path> watches_;
    std::map<std::filesystem::path, std::uintmax_t> sizes_; ///< At the last scan, unless closed since.
    std::set<std::filesystem::path> being_written_;
};

} // namespace pixelmill
