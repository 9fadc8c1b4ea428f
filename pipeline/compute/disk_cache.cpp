// An entry is the checksum of the rest, the key's length, the whole key, and the value.
// With the whole key in the file, two keys with one hash cannot be mistaken for each other.
#include "compute/disk_cache.hpp"

#include "core/error.hpp"
#include "core/files.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdlib>

namespace pixelmill {
namespace {

constexpr std::size_t checksum_length = 16;

std::string checksum(std::string_view bytes) {
    return fmt::format("{:016x}", std::hash<std::string_view>{}(bytes));
}

std::string length_prefixed(std::string_view key) {
    return fmt::format("{}\n{}", key.size(), key);
}

} // namespace

std::filesystem::path user_cache_folder() {
    if (const char* folder = std::getenv("XDG_CACHE_HOME"); folder && *folder)
        return folder;
    const char* home = std::getenv("HOME");
    return std::filesystem::path(home ? home : "/nonexistent") / ".cache";
}

DiskCache::DiskCache(std::filesystem::path folder, std::uintmax_t limit_bytes)
    : folder_(std::move(folder)), limit_bytes_(limit_bytes) {}

std::filesystem::path DiskCache::path_of(std::string_view key) const {
    return folder_ / (checksum(key) + ".entry");
}

std::optional<std::string> DiskCache::get(std::string_view key) const {
    const auto path = path_of(key);
    std::error_code ignored;
    if (!exists(path, ignored))
        return std::nullopt;
    try {
        const std::string entry = read_file(path, limit_bytes_);
        const std::string_view body = std::string_view(entry).substr(checksum_length);
        const std::string head = length_prefixed(key);
        if (!entry.starts_with(checksum(body)) || !body.starts_with(head))
            return std::nullopt;
        last_write_time(path, std::filesystem::file_time_type::clock::now(), ignored);
        return std::string(body.substr(head.size()));
    } catch (const std::exception& error) {
        spdlog::debug("ignoring {}: {}", path.string(), error.what());
        return std::nullopt;
    }
}

void DiskCache::put(std::string_view key, std::string_view value) const {
    try {
        // Entries hold native code, so nobody else may write them.
        if (create_directories(folder_))
            permissions(folder_, std::filesystem::perms::owner_all);
        const std::string body = length_prefixed(key).append(value);
        write_file(path_of(key), checksum(body) + body);
        trim();
    } catch (const std::exception& error) {
        spdlog::debug("not cached: {}", error.what());
    }
}

void DiskCache::trim() const {
    struct Entry {
        std::filesystem::file_time_type used;
        std::uintmax_t bytes;
        std::filesystem::path path;
    };
    std::vector<Entry> entries;
    for (const auto& file : std::filesystem::directory_iterator(folder_))
        if (file.path().extension() == ".entry")
            entries.push_back({file.last_write_time(), file.file_size(), file.path()});
    std::ranges::sort(entries, std::greater{}, &Entry::used);

    std::uintmax_t total = 0;
    for (const Entry& entry : entries)
        if ((total += entry.bytes) > limit_bytes_)
            remove(entry.path);
}

} // namespace pixelmill
