#pragma once

#include <filesystem>
#include <sys/types.h>

namespace pixelmill {

/// Makes the folder, and removes a socket that nobody listens on. Throws Error if anything else is there.
void clear_socket_path(const std::filesystem::path& path);

/// The file of a socket that has just been bound. Limits it to its owner and group, and removes it when
/// destroyed.
class SocketFile {
public:
    explicit SocketFile(std::filesystem::path path);
    SocketFile(const SocketFile&) = delete;
    SocketFile& operator=(const SocketFile&) = delete;
    ~SocketFile();

private:
    std::filesystem::path path_;
    ino_t inode_; ///< Tells this file from one that another process has put in its place.
};

} // namespace pixelmill
