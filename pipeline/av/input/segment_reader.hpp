#pragma once

#include "av/input/frame_index.hpp"

namespace pixelmill {

/// Reads parts of an indexed file, one after another. Each frame is checked against the index, so that it
/// is the one that a single pass would yield: if it is not, `read` throws NotCuttable.
class SegmentReader : public Source {
public:
    /// The reader yields no packets. `frame_index` must outlive it.
    static std::unique_ptr<SegmentReader> open(const InputOptions& options, const SourceInfo& source,
                                               const FrameIndex& frame_index);

    /// The frames that `read` yields next. If they follow the last ones, it goes on without seeking. It
    /// keeps the last `overlap` of them, so that the next selection may start with those too.
    virtual void select(FrameRange frames, std::size_t overlap = 0) = 0;

    /// How many of the frames so far had errors that the decoder concealed.
    [[nodiscard]] virtual std::int64_t damaged_frames() const = 0;
};

} // namespace pixelmill
