#pragma once

#include "config/settings.hpp"
#include "live/stream_runner.hpp"

namespace pixelmill {

/// Connects to a camera, URL or file. A password file is read anew for each connection.
InputOpener camera_opener(const Engine& engine, InputSettings input, std::filesystem::path folder,
                          PollRate poll_rate);

/// A connection that yields the filtered frames of another stream, which runs on `source`.
InputConnection connect_to_stream(const std::shared_ptr<StreamRunner>& parent,
                                  const std::shared_ptr<const LiveSource>& source);

} // namespace pixelmill
