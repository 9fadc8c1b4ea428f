#pragma once

#include "av/input/input.hpp"

#include <atomic>

namespace pixelmill {

/// A stream's `fps`, or 0 if it has none. It can change while the stream is connected.
using PollRate = std::shared_ptr<const std::atomic<double>>;

/// A live source that fetches a URL with a single picture again and again: at `rate`, or else once a second.
/// `first` is that URL, opened with `input`. A fetch that fails makes `read` throw Error.
std::unique_ptr<Source> poll_picture(std::unique_ptr<Source> first, InputOptions input, PollRate rate);

} // namespace pixelmill
