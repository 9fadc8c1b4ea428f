// A finished segment on disk: its packets exactly as the encoder gave them, which no container would keep,
// and a checksum. Numbers are little-endian.
#pragma once

#include "av/libav.hpp"
#include "core/files.hpp"

#include <fstream>

namespace pixelmill {

/// The file appears only when it is committed. Failures throw Error.
class SegmentFileWriter {
public:
    /// `output` is for messages.
    SegmentFileWriter(const std::filesystem::path& path, std::string output);

    void write(const AVPacket& packet);
    void commit();

private:
    void put(const void* data, std::size_t size);
    void put(std::int64_t number);

    std::string output_;
    PendingFile pending_;
    std::ofstream file_;
    std::uint32_t checksum_ = 1;
};

class SegmentFileReader {
public:
    explicit SegmentFileReader(const std::filesystem::path& path);

    /// Null at the end. Throws Error if the file is missing or damaged.
    OwnedPacket read();

private:
    void get(void* data, std::size_t size);
    std::int64_t number();
    /// A number of bytes that the file can hold.
    int length();
    [[noreturn]] void fail() const;

    std::filesystem::path path_;
    std::ifstream file_;
    std::uintmax_t size_ = 0;
    std::uint32_t checksum_ = 1;
};

} // namespace pixelmill
