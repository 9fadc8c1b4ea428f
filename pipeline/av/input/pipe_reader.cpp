#include "av/input/pipe_reader.hpp"

#include "core/error.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace pixelmill {

PipeReader::PipeReader(const std::string& path, const Interrupt& interrupt) : interrupt_(interrupt) {
    constexpr int buffer_bytes = 1 << 16;
    io_.reset(allocated(avio_alloc_context(allocated(static_cast<std::uint8_t*>(av_malloc(buffer_bytes))),
                                           buffer_bytes, 0, this, read, nullptr, nullptr)));
    descriptor_ = Descriptor(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                         : open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (!descriptor_)
        throw Error("cannot read {}: {}", path, errno_text());
    fcntl(descriptor_.get(), F_SETPIPE_SZ, 1 << 20); // A larger pipe takes fewer reads for a raw frame.
}

int PipeReader::read(void* self, std::uint8_t* data, int size) {
    auto& reader = *static_cast<PipeReader*>(self);
    while (!reader.interrupt_.due()) {
        pollfd wanted{.fd = reader.descriptor_.get(), .events = POLLIN};
        if (poll(&wanted, 1, 50) <= 0)
            continue;
        const ssize_t got = ::read(reader.descriptor_.get(), data, size);
        if (got > 0)
            reader.matroska_.scan({data, data + got});
        if (got >= 0)
            return got > 0 ? static_cast<int>(got) : AVERROR_EOF;
        if (errno != EINTR && errno != EAGAIN)
            return AVERROR(errno);
    }
    return AVERROR_EXIT;
}

} // namespace pixelmill
