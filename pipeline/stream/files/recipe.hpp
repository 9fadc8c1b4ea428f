#pragma once

#include "stream/files/task.hpp"

namespace pixelmill {

/// A fingerprint of all that decides a task's result: the input file, the filters with users' code and the
/// files that they read, and the options. The device and the number of jobs are no part of it, and nor is the
/// input's folder, so machines that mount it in different places agree. Throws Error.
std::string recipe_of(const Task& task);

/// A fingerprint of a file's size and of samples from all over it. Throws Error.
std::string sample_of(const std::filesystem::path& file);

} // namespace pixelmill
