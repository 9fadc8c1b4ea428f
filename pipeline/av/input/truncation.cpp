#include "av/input/truncation.hpp"

extern "C" {
#include <libavutil/opt.h>
}

#include <bit>

namespace pixelmill {
namespace {

const AVIndexEntry* last_index_entry(AVStream& stream) {
    return avformat_index_get_entry(&stream, avformat_index_get_entries_count(&stream) - 1);
}

} // namespace

void MatroskaScanner::scan(std::span<const std::uint8_t> bytes) {
    const std::int64_t start = end_;
    for (end_ += std::ssize(bytes); !lost_ && next_ < end_;)
        take(bytes[next_ - start]);
}

void MatroskaScanner::scan_file(AVIOContext& io, AVStream& video) {
    const AVIndexEntry* last_keyframe = last_index_entry(video); // It points at the keyframe's cluster.
    for (end_ = avio_size(&io); !lost_ && next_ < end_;) {
        if (in_segment_ && last_keyframe)
            next_ = std::max(next_, last_keyframe->pos);
        lost_ = avio_seek(&io, next_, SEEK_SET) < 0;
        take(avio_r8(&io));
    }
}

/// A header is an ID and a size. The leading zeros of each say how many more bytes it has.
void MatroskaScanner::take(std::uint8_t byte) {
    constexpr std::uint8_t file_header_id = 0x1A; // The first byte of each.
    constexpr std::uint8_t segment_id = 0x18;
    ++next_;
    header_.push_back(byte);
    const std::size_t id_bytes = std::countl_zero(header_[0]) + 1;
    const std::size_t size_bytes = header_.size() > id_bytes ? std::countl_zero(header_[id_bytes]) + 1 : 1;
    lost_ |= id_bytes > 4 || size_bytes > 8 ||
             (!in_segment_ && header_[0] != file_header_id && header_[0] != segment_id);
    if (lost_ || header_.size() < id_bytes + size_bytes)
        return;

    const std::int64_t unknown = (std::int64_t{1} << (7 * size_bytes)) - 1;
    std::int64_t size = 0;
    for (const std::uint8_t part : std::span(header_).subspan(id_bytes))
        size = (size << 8 | part) & unknown;
    in_segment_ |= size == unknown;
    next_ += size == unknown ? 0 : size;
    header_.clear();
}

bool is_cut_short(AVFormatContext& context, AVStream& video) {
    const std::string_view format = context.iformat->name;
    AVIOContext* io = context.pb;
    const std::int64_t size = io ? avio_size(io) : -1;
    if (io && format.starts_with("mov") && (size > 0 || io->eof_reached))
        for (AVStream* stream : std::span(context.streams, context.nb_streams))
            if (const AVIndexEntry* last = last_index_entry(*stream);
                last && last->pos + last->size > (size > 0 ? size : io->pos))
                return true;
    if (size <= 0)
        return false;
    if (format.starts_with("matroska") && io->seekable && io->error == 0) {
        MatroskaScanner scanner;
        scanner.scan_file(*io, video);
        return scanner.cut_short();
    }
    std::int64_t packet_size = 0;
    return format == "mpegts" && av_opt_get_int(context.priv_data, "ts_packetsize", 0, &packet_size) >= 0 &&
           packet_size > 0 && size % packet_size != 0;
}

} // namespace pixelmill
