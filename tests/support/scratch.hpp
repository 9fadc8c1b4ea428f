#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace pixelmill::test {

/// An empty temporary folder that is removed with its contents.
class Scratch {
public:
    Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    std::string operator/(std::string_view name) const { return path_ / name; }

    /// Writes a file, and returns its path.
    std::string write(std::string_view name, std::string_view contents) const;
    [[nodiscard]] std::string read(std::string_view name) const;
    /// The names in the folder, hidden ones too, sorted.
    [[nodiscard]] std::vector<std::string> names() const;

private:
    std::filesystem::path path_;
};

} // namespace pixelmill::test
