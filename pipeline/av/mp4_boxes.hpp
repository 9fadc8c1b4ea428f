// Finds boxes in MP4 and QuickTime files, for the few that libavformat does not read or write.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pixelmill {

/// Gives `count` bytes of a file from `offset` on, or fewer at its end.
using ReadAt = std::function<std::string(std::int64_t offset, int count)>;

/// Of up to eight bytes.
std::uint64_t big_endian(std::string_view bytes);

namespace mp4 {

/// Offsets in the file.
struct Box {
    std::int64_t start = 0;
    std::int64_t body = 0; ///< After the size and the type.
    std::int64_t end = 0;
    std::string type;
};

/// Stands for a whole file, as the parent of its top-level boxes.
inline Box whole_file(std::int64_t bytes) {
    return {.end = bytes};
}

/// The box at `offset` in `parent`. Nothing at the parent's end, or if its size is impossible.
std::optional<Box> box_at(const ReadAt& read, const Box& parent, std::int64_t offset);

/// The first child of that type, then the first child of the next type in that one, and so on.
std::optional<Box> find(const ReadAt& read, Box parent, std::initializer_list<std::string_view> path);

/// The boxes from a video track's `trak` down to its sample entry, which comes last. The entry's `body` is
/// where its child boxes start. Empty if there is no such track.
std::vector<Box> path_to_sample_entry(const ReadAt& read, const Box& moov, std::uint32_t track_id);

} // namespace mp4
} // namespace pixelmill
