#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace pixelmill {

/// Sixteen hex digits that tell texts apart (FNV-1a). Unlike std::hash, they may be stored.
inline std::string fingerprint_of(std::string_view text) {
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const unsigned char byte : text)
        hash = (hash ^ byte) * 0x100000001b3;
    return fmt::format("{:016x}", hash);
}

} // namespace pixelmill
