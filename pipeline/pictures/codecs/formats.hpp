// The reader and the writer of each format. They deal with the file's layout alone: module.cpp applies EXIF's
// orientation, converts colours, and cleans the metadata.
//
// The C libraries report errors through callbacks that must not return. Ours throw, and each library's state
// has an owner that frees it.
#pragma once

#include "core/error.hpp"
#include "pictures/codecs/metadata.hpp"

#include <numeric>

namespace pixelmill {

/// The bytes and the options outlive the reader.
using OpenReader = std::unique_ptr<PictureReader>(std::string_view bytes, PictureReadOptions& options);
OpenReader open_jpeg_reader, open_png_reader, open_webp_reader, open_tiff_reader, open_heif_reader,
    open_exr_reader;

using OpenWriter = std::unique_ptr<PictureWriter>(const PictureWriteOptions& options,
                                                  const Metadata& metadata);
OpenWriter open_jpeg_writer, open_png_writer, open_webp_writer, open_tiff_writer, open_heif_writer,
    open_exr_writer;

template <auto release>
struct Releaser {
    void operator()(auto* pointer) const { release(pointer); }
};

/// Owns what a C library has allocated.
template <typename Type, auto release>
using Handle = std::unique_ptr<Type, Releaser<release>>;

inline const std::uint8_t* unsigned_bytes(std::string_view bytes) {
    return reinterpret_cast<const std::uint8_t*>(bytes.data());
}

inline std::string_view byte_view(const void* data, std::size_t size) {
    return {static_cast<const char*>(data), size};
}

/// Of up to four bytes.
inline std::uint32_t big_endian_number(std::string_view bytes) {
    std::uint32_t number = 0;
    for (const char byte : bytes)
        number = number << 8 | static_cast<unsigned char>(byte);
    return number;
}

inline std::string big_endian_bytes(std::uint32_t number, std::size_t size = 4) {
    std::string bytes(size, '\0');
    for (; size > 0; number >>= 8)
        bytes[--size] = static_cast<char>(number & 0xFF);
    return bytes;
}

/// The sample aspect ratio, which libav stores as a resolution without a unit. 1:1 if the values are
/// implausible.
inline Rational stated_aspect(std::uint32_t x, std::uint32_t y) {
    if (x == 0 || y == 0 || std::max(x, y) > 65535 || std::max(x, y) > 10 * std::min(x, y))
        return {1, 1};
    return {static_cast<int>(x / std::gcd(x, y)), static_cast<int>(y / std::gcd(x, y))};
}

/// How long a frame of an animation is shown. Browsers give a tenth of a second to one that states no time.
inline Time frame_duration(double seconds) {
    return from_seconds(seconds > 0 ? seconds : 0.1);
}

} // namespace pixelmill
