#pragma once

#include "config/field.hpp"

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <functional>

namespace pixelmill {

/// Makes a folder that only its owner can open, since state holds passwords. Throws Error.
void make_private_folder(const std::filesystem::path& folder);

/// Stores a JSON object with a version. It is on the disk when this returns. Throws Error.
void store_state(const std::filesystem::path& file, nlohmann::json object);

/// Throws Error if the file is damaged, or from a later release.
nlohmann::json load_state(const std::filesystem::path& file);

/// Makes a private folder if there is none, and gives each of its JSON files to `read`, which throws
/// UsageError for wrong contents. Throws Error, naming the file.
void load_state_folder(const std::filesystem::path& folder,
                       const std::function<void(const std::filesystem::path& file, const Field& root)>& read);

/// The file is gone from the disk when this returns. Throws Error.
void erase_state(const std::filesystem::path& file);

} // namespace pixelmill
