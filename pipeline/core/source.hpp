#pragma once

#include "core/frame.hpp"
#include "core/subtitles.hpp"

#include <optional>
#include <stop_token>
#include <variant>

namespace pixelmill {

/// An audio, subtitle or data packet. Only the av layer looks inside.
struct Packet;
using PacketPtr = std::shared_ptr<const Packet>;

/// A container's other tracks, chapters and metadata. Defined by the av layer.
struct ContainerInfo;

/// A picture file's metadata, and how its frames are arranged. Defined by the pictures layer.
struct PictureInfo;

struct SourceInfo {
    std::string name;             ///< For messages; holds no password.
    Rational frame_rate;          ///< Nominal: frames may come at any times.
    Rational time_base;           ///< Every frame's time is a whole number of these.
    std::optional<Time> duration; ///< Of what will be read, where that is known.
    bool live = false;            ///< It cannot wait, so a slow chain must drop frames.
    bool snapshot = false;        ///< A URL that gives a single picture, and perhaps another one next time.
    std::shared_ptr<const ContainerInfo> container_info;
    SubtitleLoader load_subtitles; ///< Empty unless the source is one input, with a clock of its own.
    std::shared_ptr<const PictureInfo> picture; ///< Null unless the input is one picture file.
    std::optional<VideoFormat> first_format;    ///< Of the first frame, where that is known.
    /// The time of the input's very first frame, where that is known. It is negative if reading starts later.
    std::optional<Time> input_start;
    Time skipped{}; ///< How much later its frames' times would be if reading had started at the beginning.
    /// The date of time 0, for a file.
    std::optional<std::chrono::system_clock::time_point> recorded_at;
};

/// Yields decoded frames in their own pixel format, with rising times. One thread reads at a time.
class Source {
public:
    using Item = std::variant<Frame, PacketPtr>;

    virtual ~Source() = default;

    [[nodiscard]] virtual const SourceInfo& info() const = 0;

    /// Waits for the next frame or packet. Returns nothing at the end, and soon after `stop`. Throws Error.
    virtual std::optional<Item> read(const std::stop_token& stop) = 0;

    /// After the end: why the input ended early, if it did. What was read until then is good.
    [[nodiscard]] virtual std::optional<std::string> broke_off() const { return std::nullopt; }
};

} // namespace pixelmill
