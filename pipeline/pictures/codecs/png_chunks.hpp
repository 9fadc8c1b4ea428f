// libpng does not support animation. But each frame of an animated PNG has the same data as a plain PNG, in
// chunks of another type. So the reader and the writer convert between the two by moving chunks.
#pragma once

#include "pictures/codecs/formats.hpp"

#include <png.h>
#include <zlib.h>

namespace pixelmill::png {

inline constexpr std::string_view signature = "\x89PNG\r\n\x1A\n";
inline constexpr const char* xmp_keyword = "XML:com.adobe.xmp";
inline constexpr double metres_per_inch = 0.0254;

struct Chunk {
    std::string_view type;
    std::string_view data;
};

/// The whole chunks of a file, up to its end chunk.
inline std::vector<Chunk> chunks_of(std::string_view file) {
    constexpr std::size_t framing = 12; // Its length, type and checksum.
    std::vector<Chunk> chunks;
    for (file.remove_prefix(signature.size()); file.size() >= framing && file.substr(4, 4) != "IEND";) {
        const std::size_t length = big_endian_number(file.substr(0, 4));
        if (length > file.size() - framing)
            break;
        chunks.push_back({file.substr(4, 4), file.substr(8, length)});
        file.remove_prefix(length + framing);
    }
    return chunks;
}

inline void append_chunk(std::string& file, const Chunk& chunk) {
    file += big_endian_bytes(chunk.data.size());
    const std::size_t start = file.size();
    file.append(chunk.type).append(chunk.data);
    file += big_endian_bytes(crc32_z(0, unsigned_bytes(file) + start, file.size() - start));
}

[[noreturn]] inline void throw_error(png_structp /*png*/, const char* message) {
    throw Error("{}", message);
}

inline void ignore_warning(png_structp /*png*/, const char* /*message*/) {}

} // namespace pixelmill::png
