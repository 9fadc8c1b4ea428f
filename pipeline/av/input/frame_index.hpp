#pragma once

#include "av/input/input.hpp"
#include "core/error.hpp"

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

/// As in FrameProperties.
struct IndexedFrame {
    Time time{};
    Time duration{};
};

/// The frames that a file will yield, learnt from its packets without decoding them.
struct FrameIndex {
    std::vector<IndexedFrame> frames;
    std::vector<Time> keyframes; ///< On the same clock. Some may lie before the first frame.
};

/// `source` was opened with `options`. Throws NotCuttable, and Error. After `stop` the result is incomplete.
FrameIndex index_frames(const InputOptions& options, const SourceInfo& source, const std::stop_token& stop);

inline constexpr Time segment_length = std::chrono::seconds(10);
/// Where nothing is encoded, a cut costs no keyframe. Short segments then let the decoders finish together.
inline constexpr Time short_segment_length = std::chrono::seconds(2);

/// A shorter file is one segment, since its last one would not be worth a keyframe or a decoder.
constexpr Time shortest_cut_file(Time length) {
    return length + std::min<Time>(length / 2, std::chrono::seconds(2));
}

/// Cuts at the first keyframe after every `length`.
std::vector<FrameRange> segments_of(const FrameIndex& frame_index, Time length);

} // namespace pixelmill
