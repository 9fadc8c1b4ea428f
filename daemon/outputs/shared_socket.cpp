#include "daemon/outputs/shared_socket.hpp"

#include "core/error.hpp"
#include "core/shared_memory.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <map>

namespace pixelmill {
namespace {

/// A reader that holds this many buffers loses frames until it gives one back.
constexpr std::size_t max_borrowed_buffers = 4;
constexpr Time idle_buffer_lifetime = std::chrono::seconds(2);

std::string as_u32(std::size_t number) {
    std::string bytes;
    for (int i = 0; i < 4; ++i)
        bytes += static_cast<char>(number >> (8 * i));
    return bytes;
}

} // namespace

struct SharedSocket::Buffer {
    Buffer(std::size_t place, Generation chain, std::size_t bytes)
        : number(as_u32(place)), generation(std::move(chain)),
          memory("pixelmill-frame", bytes, SharedMemory::Access::read) {}

    const std::string number;    ///< As it is sent, and as it comes back.
    const Generation generation; ///< Of every frame that it ever holds.
    const SharedMemory memory;
    std::atomic<int> borrowers = 0;
    Clock::time_point filled_at;
};

/// The connection to one reader, and the buffers that this reader holds. Thread-safe.
class SharedSocket::Borrower {
public:
    explicit Borrower(Descriptor socket) : socket_(std::move(socket)) {
        if (fcntl(socket_.get(), F_SETFL, O_NONBLOCK) != 0)
            socket_ = Descriptor();
    }

    ~Borrower() {
        for (const auto& [number, buffer] : borrowed_)
            --buffer->borrowers;
    }

    /// Also takes back the buffers that the reader has returned. One that returns anything else is
    /// disconnected.
    bool connected() {
        const std::scoped_lock lock(mutex_);
        std::array<char, 64> bytes{};
        const ssize_t count = recv(socket_.get(), bytes.data(), bytes.size(), 0);
        if (count <= 0)
            return count < 0 && errno == EAGAIN;
        for (returned_.append(bytes.data(), static_cast<std::size_t>(count)); returned_.size() >= 4;
             returned_.erase(0, 4)) {
            const auto entry = borrowed_.extract(returned_.substr(0, 4));
            if (!entry)
                return false;
            --entry.mapped()->borrowers;
        }
        return true;
    }

    [[nodiscard]] bool can_borrow() const {
        const std::scoped_lock lock(mutex_);
        return borrowed_.size() < max_borrowed_buffers;
    }

    /// Returns whether the message was sent. It is so short that it goes whole or not at all. Throws Error.
    bool lend(const std::shared_ptr<Buffer>& buffer, std::string_view message) {
        const std::scoped_lock lock(mutex_);
        std::weak_ptr<Buffer>& known = known_[buffer->number];
        const int descriptor = buffer->memory.descriptor();
        const std::span<const int> descriptors(&descriptor, known.lock() == buffer ? 0 : 1);
        if (send_with_descriptors(socket_.get(), message, descriptors) != message.size())
            return false;
        known = buffer;
        borrowed_[buffer->number] = buffer;
        ++buffer->borrowers;
        return true;
    }

private:
    mutable std::mutex mutex_;
    Descriptor socket_;
    std::string returned_; ///< The start of a number whose other bytes have not come yet.
    std::map<std::string, std::shared_ptr<Buffer>> borrowed_;
    std::map<std::string, std::weak_ptr<Buffer>> known_; ///< Those whose descriptors the reader has had.
};

SharedSocket::SharedSocket(Network& network, const Address& address, std::string pixels)
    : FramesSink(std::move(pixels)) {
    clients_.listen(network, address,
                    [](Descriptor connection) { return std::make_shared<Borrower>(std::move(connection)); });
}

OutputStatus SharedSocket::status() const {
    const std::size_t readers = clients_.readers().size();
    const std::scoped_lock lock(mutex_);
    OutputStatus status = status_;
    status.readers = static_cast<int>(readers);
    status.working = status.error.empty();
    return status;
}

void SharedSocket::send(const Frame& frame, const wire::Header& header,
                        std::span<const std::uint8_t> pixels) {
    auto readers = clients_.recipients(frame.side_data.generation);
    std::int64_t dropped = std::ssize(readers);
    std::erase_if(readers, [](const auto& reader) { return !reader->can_borrow(); });
    std::string failure;
    try {
        if (!readers.empty())
            dropped -= lend(readers, frame, header, pixels);
    } catch (const Error& error) { // Memory or descriptors have run out. The stream's other outputs go on.
        failure = error.what();
    }
    free_idle_buffers();
    const std::scoped_lock lock(mutex_);
    status_.dropped += dropped;
    status_.error = std::move(failure);
}

std::int64_t SharedSocket::lend(const ClientSet<Borrower>::Clients& readers, const Frame& frame,
                                const wire::Header& header, std::span<const std::uint8_t> pixels) {
    const std::string results = frame.properties.placeholder ? "" : wire::results_json(frame);
    const auto buffer = unused_buffer(frame.side_data.generation, pixels.size() + results.size());
    std::uint8_t* start = buffer->memory.bytes().data();
    std::memcpy(start, pixels.data(), pixels.size());
    std::ranges::copy(results, start + pixels.size());
    buffer->filled_at = Clock::now();

    const std::string message =
        std::string(header.begin(), header.end()) + buffer->number + as_u32(results.size());
    return std::ranges::count_if(readers, [&](const auto& reader) { return reader->lend(buffer, message); });
}

/// The lowest number comes first, so that a few buffers do all the work and the rest become idle.
std::shared_ptr<SharedSocket::Buffer> SharedSocket::unused_buffer(const Generation& generation,
                                                                  std::size_t bytes) {
    auto place =
        std::ranges::find_if(buffers_, [](const auto& buffer) { return !buffer || buffer->borrowers == 0; });
    if (place == buffers_.end())
        place = buffers_.emplace(place);
    std::shared_ptr<Buffer>& buffer = *place;
    // The results vary in length. Pages that are never written cost no memory.
    constexpr std::size_t spare_bytes = 64 << 10;
    if (!buffer || buffer->generation != generation || buffer->memory.bytes().size() < bytes)
        buffer = std::make_shared<Buffer>(place - buffers_.begin(), generation, bytes + spare_bytes);
    return buffer;
}

void SharedSocket::free_idle_buffers() {
    const Clock::time_point oldest = Clock::now() - idle_buffer_lifetime;
    for (std::shared_ptr<Buffer>& buffer : buffers_)
        if (buffer && buffer->borrowers == 0 && buffer->filled_at < oldest)
            buffer.reset();
}

} // namespace pixelmill
