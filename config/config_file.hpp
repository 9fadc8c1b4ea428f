#pragma once

#include "config/settings.hpp"

#include <functional>

namespace pixelmill {

/// One item of a table's `filters`. Those of one table are checked in their order.
struct FilterEntry {
    std::string text;
    bool starts_chain = false;
    bool in_folder = false;
};

/// Checks beyond a config's syntax and types. What they throw is reported with the line and the key.
struct ConfigChecks {
    std::function<void(const FilterEntry&, const Settings&)> filter;
    std::function<void(const OutputSettings&)> output;
};

/// Reads a TOML config. Throws UsageError, naming the line and the key. With `only`, the other streams and
/// folders are left out, and the files that they name need not exist.
Settings load_config(const std::filesystem::path& file, const ConfigChecks& checks = {},
                     const std::vector<std::string>& only = {});

/// A password or token: the file's text without its last line end. Throws Error.
std::string read_secret(const std::filesystem::path& file);

/// Throws Error for a file that does not hold one line.
std::string read_token(const std::filesystem::path& file);

/// A stream's table in the config's syntax.
std::string stream_as_toml(const std::string& name, const StreamSettings& stream);

} // namespace pixelmill
