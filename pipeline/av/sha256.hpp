#pragma once

#include <string>
#include <string_view>

namespace pixelmill {

/// The SHA-256 digest, in hex. Unlike a fingerprint, it can stand in for a random secret.
std::string sha256_of(std::string_view bytes);

} // namespace pixelmill
