#pragma once

#include <unistd.h>

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace pixelmill {

/// Owns a file descriptor, or none when it is negative.
class Descriptor {
public:
    explicit Descriptor(int number = -1) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
    Descriptor& operator=(Descriptor other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor() {
        if (number_ >= 0)
            close(number_);
    }

    [[nodiscard]] int get() const { return number_; }
    [[nodiscard]] int release() { return std::exchange(number_, -1); }
    explicit operator bool() const { return number_ >= 0; }

private:
    int number_;
};

/// Files compiled into the program by cmake/Embed.cmake: their contents, by relative path.
using EmbeddedFiles = std::map<std::string_view, std::string_view>;

/// The bytes of a file. Throws Error if it cannot be read or is larger than `limit`.
std::string read_file(const std::filesystem::path& path, std::size_t limit);

/// Like `read_file`, but removes a byte order mark and turns every line end into "\n".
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
