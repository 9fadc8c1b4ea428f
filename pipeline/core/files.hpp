#pragma once

#include "core/descriptor.hpp"

#include <filesystem>
#include <string>
#include <string_view>

namespace pixelmill {

/// The bytes of a file. Throws Error if it cannot be read or is larger than `limit`.
std::string read_file(const std::filesystem::path& path, std::size_t limit);

/// A text file as editors save it, without the byte order mark and with "\n" for every line end.
std::string read_text_file(const std::filesystem::path& path, std::size_t limit);

/// Replaces a file in one step, so that readers and a crash find either the old or the new contents.
void write_file(const std::filesystem::path& path, std::string_view contents);

/// A file that is written under a hidden name beside its destination, and appears there only when whole.
class PendingFile {
public:
    /// Creates the empty file, in `folder` if one is given. Throws Error.
    explicit PendingFile(std::filesystem::path destination, const std::filesystem::path& folder = {});
    PendingFile(const PendingFile&) = delete;
    PendingFile& operator=(const PendingFile&) = delete;
    /// Removes the file, unless it was committed.
    ~PendingFile();

    /// Where to write.
    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    enum class IfExists { replace, fail };

    /// Flushes the file to the disk and gives it its name. Throws Error.
    void commit(IfExists if_exists);

private:
    std::filesystem::path destination_;
    std::filesystem::path path_;
    Descriptor descriptor_;
};

/// A new hidden folder that is removed with its contents.
class TemporaryFolder {
public:
    /// Throws Error.
    explicit TemporaryFolder(const std::filesystem::path& parent);
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

} // namespace pixelmill
