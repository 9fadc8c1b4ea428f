#pragma once

#include <filesystem>

namespace pixelmill {

/// The folder of the file that holds this code: a shared library that embeds the pipeline, or else the
/// program itself. The pipeline's helper program and modules are found from there.
std::filesystem::path own_folder();

} // namespace pixelmill
