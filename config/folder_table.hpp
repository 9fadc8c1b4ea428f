#pragma once

#include "config/field.hpp"
#include "config/settings.hpp"

namespace pixelmill {

/// A table of [folders], whose relative paths start at `base`. Throws UsageError.
FolderSettings read_folder(const Field& table, const std::filesystem::path& base);

} // namespace pixelmill
