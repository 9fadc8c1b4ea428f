#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace pixelmill {

/// $XDG_CACHE_HOME, or else ~/.cache.
std::filesystem::path user_cache_folder();

/// Stores values that are slow to compute, in one file for each key. Any number of threads and processes may
/// share it.
/// An entry that is damaged or cannot be written counts as missing, and is no error.
class DiskCache {
public:
    /// The entries that were used least recently go when the folder outgrows `limit_bytes`.
    explicit DiskCache(std::filesystem::path folder = user_cache_folder() / "pixelmill",
                       std::uintmax_t limit_bytes = 256 << 20);

    [[nodiscard]] std::optional<std::string> get(std::string_view key) const;
    void put(std::string_view key, std::string_view value) const;

private:
    [[nodiscard]] std::filesystem::path path_of(std::string_view key) const;
    void trim() const;

    std::filesystem::path folder_;
    std::uintmax_t limit_bytes_;
};

} // namespace pixelmill
