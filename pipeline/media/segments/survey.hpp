#pragma once

#include "core/error.hpp"
#include "media/input.hpp"

#include <vector>

namespace pixelmill {

/// Segments would not give the result of one pass over this input. The message says why.
class NotCuttable : public Error {
public:
    using Error::Error;
};

/// Frames, by their numbers.
struct FrameRange {
    std::size_t first = 0;
    std::size_t end = 0;

    [[nodiscard]] std::size_t size() const { return end - first; }
};

/// The frames that a file will yield, learnt from its packets without decoding them.
struct Survey {
    std::vector<Time> frames;    ///< Their `Stamp::time`.
    std::vector<Time> keyframes; ///< On the same clock. Some may lie before the first frame.
};

/// `source` was opened with `options`. Throws NotCuttable, and Error. After `stop` the result is incomplete.
Survey survey_of(const InputOptions& options, const SourceInfo& source, const std::stop_token& stop);

/// Cuts at the first keyframe after every ten seconds.
std::vector<FrameRange> segments_of(const Survey& survey);

} // namespace pixelmill
