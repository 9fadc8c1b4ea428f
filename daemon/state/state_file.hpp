#pragma once

#include <nlohmann/json_fwd.hpp>

#include <filesystem>

namespace pixelmill {

/// Makes a folder that only its owner can open, since state holds passwords. Throws Error.
void make_private_folder(const std::filesystem::path& folder);

/// Stores a JSON object with a version. It is on the disk when this returns. Throws Error.
void store_state(const std::filesystem::path& file, nlohmann::json object);

/// Throws Error if the file is damaged, or from a later release.
nlohmann::json load_state(const std::filesystem::path& file);

/// The file is gone from the disk when this returns. Throws Error.
void erase_state(const std::filesystem::path& file);

} // namespace pixelmill
