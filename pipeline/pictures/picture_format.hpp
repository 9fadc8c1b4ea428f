#pragma once

#include <optional>
#include <string_view>

namespace pixelmill {

/// The formats that this layer reads and writes. Rarer ones, such as BMP and DPX, are left to libav.
enum class PictureFormat { jpeg, png, webp, tiff, heic, avif, exr };

/// For messages, such as "JPEG".
std::string_view name_of(PictureFormat format);

/// The format with an extension such as ".JPG".
std::optional<PictureFormat> picture_format_for_extension(std::string_view extension);

/// How much of a file `picture_format_of_contents` needs.
inline constexpr std::size_t picture_signature_bytes = 64;

/// The format of a file that begins with these bytes. AVIF and HEIC sequences are videos, and have none.
std::optional<PictureFormat> picture_format_of_contents(std::string_view start);

} // namespace pixelmill
