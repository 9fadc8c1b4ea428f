#pragma once

#include "core/video_format.hpp"

#include <functional>
#include <stop_token>

namespace pixelmill {

/// How many streams of such frames the memory can hold at once; at least one.
int jobs_within_memory(const VideoFormat& format, bool encodes);

/// Runs `work(worker, stop)` on `count` threads, and waits for them. The first failure stops the others, and
/// is thrown.
void parallel_for(int count, const std::stop_token& stop,
                  const std::function<void(int, const std::stop_token&)>& work);

} // namespace pixelmill
