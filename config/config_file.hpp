#pragma once

#include "config/settings.hpp"

#include <functional>

namespace pixelmill {

/// Checks beyond a config's form. What they throw is reported with the line and the key.
struct ConfigChecks {
    std::function<void(const std::string& filter, const std::filesystem::path& folder)> filter;
    std::function<void(const OutputSettings&)> output;
};

/// Reads a TOML config. Throws UsageError, naming the line and the key.
Settings load_config(const std::filesystem::path& file, const ConfigChecks& checks = {});

/// A password or token: the file's text without its last line end. Throws Error.
std::string read_secret(const std::filesystem::path& file);

/// The token that `http` names. Throws Error.
std::string read_token(const HttpSettings& http, const std::filesystem::path& folder);

} // namespace pixelmill
