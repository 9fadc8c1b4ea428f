#include "av/output/segment_file.hpp"

#include "core/error.hpp"

extern "C" {
#include <libavutil/adler32.h>
}

#include <endian.h>

#include <algorithm>
#include <span>

namespace pixelmill {
namespace {

/// Stands where a packet's size would. The checksum follows it.
constexpr std::int64_t end_of_segment = 0;

} // namespace

SegmentFileWriter::SegmentFileWriter(const std::filesystem::path& path, std::string output)
    : output_(std::move(output)), pending_(path), file_(pending_.path(), std::ios::binary) {}

void SegmentFileWriter::put(const void* data, std::size_t size) {
    checksum_ = av_adler32_update(checksum_, static_cast<const std::uint8_t*>(data), size);
    if (!file_.write(static_cast<const char*>(data), static_cast<std::streamsize>(size)))
        check(AVERROR(errno), "cannot write", output_);
}

void SegmentFileWriter::put(std::int64_t number) {
    const std::uint64_t stored = htole64(number);
    put(&stored, sizeof stored);
}

void SegmentFileWriter::write(const AVPacket& packet) {
    if (packet.size == 0)
        return;
    put(packet.size);
    put(packet.data, packet.size);
    for (const std::int64_t number : std::initializer_list<std::int64_t>{
             packet.pts, packet.dts, packet.duration, packet.flags, packet.side_data_elems})
        put(number);
    for (const AVPacketSideData& entry : std::span(packet.side_data, packet.side_data_elems)) {
        put(entry.type);
        put(static_cast<std::int64_t>(entry.size));
        put(entry.data, entry.size);
    }
}

void SegmentFileWriter::commit() {
    put(end_of_segment);
    put(checksum_);
    if (!file_.flush())
        check(AVERROR(errno), "cannot write", output_);
    pending_.commit(PendingFile::IfExists::replace);
}

SegmentFileReader::SegmentFileReader(const std::filesystem::path& path)
    : path_(path), file_(path, std::ios::binary) {
    std::error_code absent;
    size_ = file_size(path, absent);
}

void SegmentFileReader::fail() const {
    throw Error("the segment {} is missing or damaged; the same command makes it again", path_.string());
}

void SegmentFileReader::get(void* data, std::size_t size) {
    if (!file_.read(static_cast<char*>(data), static_cast<std::streamsize>(size)))
        fail();
    checksum_ = av_adler32_update(checksum_, static_cast<const std::uint8_t*>(data), size);
}

std::int64_t SegmentFileReader::number() {
    std::uint64_t stored = 0;
    get(&stored, sizeof stored);
    return static_cast<std::int64_t>(le64toh(stored));
}

int SegmentFileReader::length() {
    const auto bytes = static_cast<std::uintmax_t>(number());
    if (bytes > std::min<std::uintmax_t>(size_, INT_MAX - AV_INPUT_BUFFER_PADDING_SIZE))
        fail();
    return static_cast<int>(bytes);
}

OwnedPacket SegmentFileReader::read() {
    const int size = length();
    if (size == end_of_segment) {
        if (const std::uint32_t sum = checksum_; number() != sum)
            fail();
        return nullptr;
    }

    OwnedPacket packet = make_packet();
    check(av_new_packet(packet.get(), size), "cannot read", path_.string());
    get(packet->data, size);
    packet->pts = number();
    packet->dts = number();
    packet->duration = number();
    packet->flags = static_cast<int>(number());
    for (int entries = length(); entries > 0; --entries) {
        const auto type =
            static_cast<AVPacketSideDataType>(std::clamp<std::int64_t>(number(), 0, AV_PKT_DATA_NB));
        const int bytes = length();
        get(allocated(av_packet_new_side_data(packet.get(), type, bytes)), bytes);
    }
    return packet;
}

} // namespace pixelmill
