#include "daemon/net/socket_file.hpp"

#include "core/error.hpp"
#include "core/files.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

namespace pixelmill {
namespace {

/// Connects with a datagram socket, which a listening process does not notice. That fails with ECONNREFUSED
/// if nobody listens, and otherwise because the socket's type is wrong.
bool is_stale(const std::filesystem::path& path) {
    const Descriptor probe(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    sockaddr_un address{.sun_family = AF_UNIX};
    path.native().copy(address.sun_path, sizeof address.sun_path - 1);
    return connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 &&
           errno == ECONNREFUSED;
}

ino_t inode_of(const std::filesystem::path& path) {
    struct stat status {};
    return lstat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

} // namespace

void clear_socket_path(const std::filesystem::path& path) {
    std::error_code left_to_bind;
    create_directories(path.parent_path(), left_to_bind);
    const auto status = symlink_status(path, left_to_bind);
    if (!exists(status))
        return;
    if (!is_socket(status))
        throw Error("cannot listen on {}: a file that is no socket is in the way", path.string());
    if (!is_stale(path))
        throw Error("cannot listen on {}: another process is listening there", path.string());
    remove(path, left_to_bind);
}

SocketFile::SocketFile(std::filesystem::path path) : path_(std::move(path)), inode_(inode_of(path_)) {
    if (chmod(path_.c_str(), 0660) != 0)
        throw Error("cannot protect {}: {}", path_.string(), errno_text());
}

SocketFile::~SocketFile() {
    if (inode_of(path_) == inode_)
        unlink(path_.c_str());
}

} // namespace pixelmill
