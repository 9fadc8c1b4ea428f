// A filter that retimes gives none, one or several frames for each that it gets, and may look many frames
// ahead. The device keeps its input frames and measures them. From those numbers the host decides which
// frames to make, and the filter's last pass then runs once for each.
#pragma once

#include "core/frame.hpp"
#include "filter/filter.hpp"
#include "filter/parse/number_type.hpp"

#include <deque>

namespace pixelmill {

struct MeasuredFrame {
    FrameProperties properties;
    Numbers measured; ///< The filter's result, if it has one.
};

/// The input frames around the one that is being decided on. They are named by their offset from it.
class FrameWindow {
public:
    FrameWindow(const std::deque<MeasuredFrame>& frames, int own) : frames_(frames), own_(own) {}

    /// False beyond the ends of the video, and beyond the frames that the filter has asked for.
    [[nodiscard]] bool has(int offset) const {
        return own_ + offset >= 0 && own_ + offset < std::ssize(frames_);
    }
    [[nodiscard]] const MeasuredFrame& operator[](int offset) const { return frames_.at(own_ + offset); }

private:
    const std::deque<MeasuredFrame>& frames_;
    int own_;
};

/// A frame that the filter's last pass is to make.
struct RetimedFrame {
    Time time{};
    Time duration{};
    /// The input frames that the pass gets as its source, and then as each of `Retiming::pictures`. Each is
    /// -1, 0 or 1 frames from the one that is being decided on.
    std::vector<int> pictures{0};
    Numbers decision; ///< For the functions that give the pass its values; see FrameContext.
};

struct Retiming {
    Rational rate{1, 1};    ///< Frames out for each frame in, in the long run.
    int earlier_frames = 0; ///< How far the window reaches back,
    int later_frames = 0;   ///< and ahead.
    /// Whether `decide` remembers its earlier calls. If not, it must give exactly `rate` frames each time.
    bool recursive = false;
    std::vector<std::string> pictures; ///< The names of the last pass's other Picture arguments.
    /// If set, it is applied once to each frame's result, and the window holds what it returns.
    std::function<Numbers(const Numbers&)> summarise;
    /// Called for each input frame in turn. A new copy of it is used after a break in the video.
    std::function<std::vector<RetimedFrame>(const FrameWindow&)> decide;
};

/// In lowest terms. It is approximate if an int cannot hold them.
Rational product_of(Rational one, Rational other);

/// How many frames a chain gives for each of a video with this field order. It needs no device.
Rational rate_factor_of(const Chain& chain, FieldOrder order);

/// Whether a filter of the chain may change the rate or look far ahead.
bool changes_timing(const Chain& chain);

} // namespace pixelmill
