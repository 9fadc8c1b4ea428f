#include "core/files.hpp"

#include "core/error.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <random>

namespace pixelmill {

std::string read_file(const std::filesystem::path& path, std::size_t limit) {
    const auto too_large = [&] {
        return Error("{} is larger than the limit of {} bytes", path.string(), limit);
    };
    std::string contents;
    std::error_code no_size;
    if (const auto size = std::filesystem::file_size(path, no_size); !no_size) {
        if (size > limit)
            throw too_large();
        contents.reserve(size);
    }

    std::ifstream file(path, std::ios::binary);
    std::array<char, 65536> chunk{};
    while (file.read(chunk.data(), chunk.size()).gcount() > 0) {
        contents.append(chunk.data(), file.gcount());
        if (contents.size() > limit)
            throw too_large();
    }
    if (!file.eof())
        throw Error("cannot read {}: {}", path.string(), errno_text());
    return contents;
}

std::string read_text_file(const std::filesystem::path& path, std::size_t limit) {
    std::string text = read_file(path, limit);
    if (text.find('\0') != std::string::npos)
        throw Error("{} is not UTF-8 text; if it is UTF-16, save it as UTF-8", path.string());

    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (text.starts_with(byte_order_mark))
        text.erase(0, byte_order_mark.size());
    std::size_t kept = std::min(text.find('\r'), text.size());
    for (std::size_t i = kept; i < text.size(); ++i) {
        if (text[i] != '\r')
            text[kept++] = text[i];
        else if (text[i + 1] != '\n')
            text[kept++] = '\n';
    }
    text.resize(kept);
    return text;
}

void write_file(const std::filesystem::path& path, std::string_view contents) {
    PendingFile pending(path);
    std::ofstream file(pending.path(), std::ios::binary);
    if (!file.write(contents.data(), std::ssize(contents)).flush())
        throw Error("cannot write {}: {}", path.string(), errno_text());
    pending.commit(PendingFile::IfExists::replace);
}

PendingFile::PendingFile(std::filesystem::path destination, const std::filesystem::path& folder)
    : destination_(std::move(destination)) {
    std::random_device random;
    path_ = (folder.empty() ? destination_.parent_path() : folder) /
            fmt::format(".pixelmill-{:08x}{:08x}.part", random(), random());
    descriptor_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!descriptor_)
        throw Error("cannot create {}: {}", destination_.string(), errno_text());

    // A private file stays private when it is replaced.
    std::error_code absent;
    if (const auto old = std::filesystem::status(destination_, absent); is_regular_file(old))
        permissions(path_, old.permissions() | std::filesystem::perms::owner_write, absent);
}

PendingFile::~PendingFile() {
    descriptor_ = Descriptor(); // NFS keeps an open file under another name.
    if (!path_.empty())
        unlink(path_.c_str());
}

void PendingFile::commit(IfExists if_exists) {
    if (fdatasync(descriptor_.get()) != 0)
        throw Error("cannot write {}: {}", destination_.string(), errno_text());

    const unsigned flags = if_exists == IfExists::fail ? RENAME_NOREPLACE : 0;
    int result = renameat2(AT_FDCWD, path_.c_str(), AT_FDCWD, destination_.c_str(), flags);
    if (result != 0 && errno == EINVAL) { // NFS and some FUSE file systems lack RENAME_NOREPLACE.
        if (exists(destination_))
            errno = EEXIST;
        else
            result = std::rename(path_.c_str(), destination_.c_str());
    }
    if (result != 0)
        throw Error("cannot create {}: {}", destination_.string(), errno_text());
    path_.clear();
}

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent) {
    std::string name = parent / ".pixelmill-XXXXXX";
    if (!mkdtemp(name.data()))
        throw Error("cannot write in {}: {}", parent.empty() ? "." : parent.string(), errno_text());
    path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    remove_all(path_, ignored);
}

} // namespace pixelmill
