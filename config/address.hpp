#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace pixelmill {

/// Where a socket listens: a file, or a TCP host and port.
struct Address {
    std::filesystem::path path; ///< Empty for TCP.
    std::string host;
    std::uint16_t port = 0;

    /// Reads PATH, unix:PATH or [tcp://][HOST:]PORT. Without a host it is loopback. Throws UsageError.
    static Address parse(std::string_view text, const std::filesystem::path& folder = {});

    [[nodiscard]] bool is_tcp() const { return path.empty(); }
    /// The same for every spelling of one address.
    [[nodiscard]] std::string text() const;
};

} // namespace pixelmill
