#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace pixelmill {

/// The kernels that were saved through the API. A filter names one by its path, like any other file.
class KernelStore {
public:
    static constexpr std::size_t max_bytes = 16 << 20;

    /// Undoes any save that a crash has interrupted. Throws Error.
    explicit KernelStore(std::filesystem::path folder);

    /// Sorted, without ".cl".
    [[nodiscard]] std::vector<std::string> names() const;
    /// Throws UsageError for a name that is not valid by `require_name`.
    [[nodiscard]] std::filesystem::path path_of(const std::string& name) const;

    /// Writes the kernel's file, so that a trial can read it, and calls `accept`. If that throws, or the
    /// process dies meanwhile, the earlier text comes back. One thread calls it at a time.
    void save(const std::string& name, std::string_view text, const std::function<void()>& accept) const;

private:
    std::filesystem::path folder_;
};

} // namespace pixelmill
