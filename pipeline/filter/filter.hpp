#pragma once

#include "filter/parse/parameter.hpp"

#include <filesystem>
#include <map>
#include <memory>

namespace pixelmill {

struct FilterFile;

/// A filter file with values for its parameters. Immutable, and cheap to copy.
class Filter {
public:
    using Values = std::map<std::string, std::string>;

    /// A filter with no values. Parameters without a default need one before it can run.
    Filter(std::string name, std::shared_ptr<const FilterFile> file, std::filesystem::path folder = {})
        : name_(std::move(name)), file_(std::move(file)), folder_(std::move(folder)) {}

    /// Reads "NAME key=value ...", quoted as in a shell, where NAME is a built-in or a .cl path.
    /// Relative paths start at `folder`. `changes` replace values in the text, and the replaced ones are not
    /// checked.
    /// Needs no device. Throws UsageError.
    static Filter parse(std::string_view text, const std::filesystem::path& folder = {},
                        const Values& changes = {});

    /// This filter with some values changed. Throws UsageError.
    [[nodiscard]] Filter with(const Values& changes) const;
    [[nodiscard]] Filter with(const std::string& key, const std::string& value) const {
        return with({{key, value}});
    }

    /// The built-in's name, or the path as it was written.
    [[nodiscard]] const std::string& name() const { return name_; }
    /// A text from which `parse` makes the same filter.
    [[nodiscard]] std::string text() const;
    [[nodiscard]] const FilterFile& file() const { return *file_; }
    [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

    /// The values that were given, as written.
    [[nodiscard]] const Values& given() const { return given_; }
    /// The given value, or else the default.
    [[nodiscard]] std::optional<std::string> value(const std::string& key) const;
    /// The numbers of a declared parameter.
    [[nodiscard]] std::vector<double> numbers(const std::string& key) const;
    [[nodiscard]] double number(const std::string& key) const { return numbers(key).at(0); }
    /// The file that a parameter names.
    [[nodiscard]] std::filesystem::path path(const std::string& key) const;
    /// Whether its kernel works on the luma alone: `channels=grey`, or a `//!` line that says so.
    [[nodiscard]] bool on_grey() const;

private:
    void set(const std::string& key, const std::string& value);

    std::string name_;
    std::shared_ptr<const FilterFile> file_;
    std::filesystem::path folder_;
    Values given_;
};

using Chain = std::vector<Filter>;

} // namespace pixelmill
