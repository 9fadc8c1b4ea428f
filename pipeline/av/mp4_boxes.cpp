#include "av/mp4_boxes.hpp"

namespace pixelmill {

std::uint64_t big_endian(std::string_view bytes) {
    std::uint64_t value = 0;
    for (const char byte : bytes)
        value = value << 8 | static_cast<unsigned char>(byte);
    return value;
}

namespace mp4 {
namespace {

bool has_track_id(const ReadAt& read, const Box& trak, std::uint32_t track_id) {
    const auto header = find(read, trak, {"tkhd"});
    if (!header)
        return false;
    const bool long_dates = big_endian(read(header->body, 1)) == 1;
    return big_endian(read(header->body + (long_dates ? 20 : 12), 4)) == track_id;
}

} // namespace

std::optional<Box> box_at(const ReadAt& read, const Box& parent, std::int64_t offset) {
    const std::string header = parent.end - offset >= 8 ? read(offset, 8) : "";
    if (header.size() < 8)
        return std::nullopt;
    const std::uint64_t room = parent.end - offset;
    std::uint64_t size = big_endian(header.substr(0, 4));
    const unsigned header_bytes = size == 1 ? 16 : 8;
    if (size <= 1)
        size = size == 0 ? room : big_endian(read(offset + 8, 8));
    if (size < header_bytes || size > room)
        return std::nullopt;
    return Box{offset, offset + header_bytes, offset + static_cast<std::int64_t>(size), header.substr(4)};
}

std::optional<Box> find(const ReadAt& read, Box parent, std::initializer_list<std::string_view> path) {
    for (const std::string_view type : path) {
        auto child = box_at(read, parent, parent.body);
        while (child && child->type != type)
            child = box_at(read, parent, child->end);
        if (!child)
            return std::nullopt;
        parent = std::move(*child);
    }
    return parent;
}

std::vector<Box> path_to_sample_entry(const ReadAt& read, const Box& moov, std::uint32_t track_id) {
    auto trak = box_at(read, moov, moov.body);
    while (trak && (trak->type != "trak" || !has_track_id(read, *trak, track_id)))
        trak = box_at(read, moov, trak->end);
    if (!trak)
        return {};

    std::vector<Box> path{*trak};
    for (const char* type : {"mdia", "minf", "stbl", "stsd"}) {
        const auto child = find(read, path.back(), {type});
        if (!child)
            return {};
        path.push_back(*child);
    }
    // The fields that come before the child boxes of `stsd`, and of a video sample entry.
    constexpr int description_fields = 8;
    constexpr int entry_fields = 78;
    auto entry = box_at(read, path.back(), path.back().body + description_fields);
    if (!entry)
        return {};
    entry->body += entry_fields;
    path.push_back(*entry);
    return path;
}

} // namespace mp4
} // namespace pixelmill
