// Tells URLs from file names. av/url.hpp takes a URL apart.
#pragma once

#include <string>
#include <string_view>

namespace pixelmill {

/// "rtsp" for "RTSP://camera/main". Empty for a local path, whatever colons it holds.
std::string url_scheme(std::string_view location);

/// Whether `location` is no URL and no existing file, but was probably meant as a URL, as with
/// "rtsp:/admin:secret@camera" or "camera/video?password=secret".
bool is_mistyped_url(std::string_view location);

/// The error for a mistyped URL, which repeats nothing of it. Throws UsageError.
[[noreturn]] void refuse_mistyped_url();

} // namespace pixelmill
