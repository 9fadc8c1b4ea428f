// Memory that several processes map, and the way its descriptor gets from one to another.
#pragma once

#include "core/files.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace pixelmill {

/// A file in memory (a memfd) and this process's mapping of it. The file's size is sealed, so no other
/// process can make an access to the mapping fault. The memory is freed when no process has it open or
/// mapped.
class SharedMemory {
public:
    enum class Access { read, read_and_write };

    /// New memory, filled with zeros, that this object may write. `others` is what anyone who gets the
    /// descriptor can do, and the system enforces it. `name` shows in /proc. Throws Error.
    SharedMemory(const char* name, std::size_t size, Access others);

    /// Maps all of the memory that another process has made. Throws Error, also if its size is not sealed.
    SharedMemory(Descriptor received, Access access);

    SharedMemory(const SharedMemory&) = delete;
    SharedMemory& operator=(const SharedMemory&) = delete;
    ~SharedMemory();

    /// Starts at a page boundary.
    [[nodiscard]] std::span<std::uint8_t> bytes() const { return bytes_; }
    [[nodiscard]] int descriptor() const { return file_.get(); }
    /// The mapping stays.
    [[nodiscard]] Descriptor take_descriptor() { return std::move(file_); }

private:
    Descriptor file_;
    std::span<std::uint8_t> bytes_;
};

/// The most descriptors that go with one message.
constexpr std::size_t max_message_descriptors = 16;

/// Makes one write to a Unix socket; the descriptors arrive with its first byte, so `bytes` must not be
/// empty. Returns how many bytes were sent. That may be only some of them on a stream socket, and is 0 if a
/// non-blocking socket is full. Returns nothing if the other end has gone. Throws Error for any other
/// failure.
std::optional<std::size_t> send_with_descriptors(int socket, std::string_view bytes,
                                                 std::span<const int> descriptors);

/// Makes one read from a Unix socket, and appends the descriptors that came with it, which close on exec.
/// Returns how many bytes were read, which is 0 if a non-blocking socket is empty. Returns nothing if the
/// other end has gone. Throws Error for any other failure, and if a packet or its descriptors did not fit.
std::optional<std::size_t> receive_with_descriptors(int socket, std::span<char> bytes,
                                                    std::vector<Descriptor>& descriptors);

} // namespace pixelmill
