#pragma once

#include "core/generation.hpp"
#include "core/results.hpp"
#include "core/video_format.hpp"

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace pixelmill {

/// Keeps a frame's pixels alive. Whoever made the frame knows what is behind it.
class FrameMemory {
public:
    virtual ~FrameMemory() = default;
};

struct Plane {
    std::uint8_t* data = nullptr;
    int stride = 0; ///< Bytes from one row to the next; positive, and a multiple of the sample size.
};

/// A frame's time and number. Filtering leaves them as they are.
struct FrameProperties {
    Time time{};
    Time duration{};
    std::int64_t index = 0; ///< Counts the frames that enter the chain; set by the stream.
    std::chrono::system_clock::time_point decoded_at;
    /// When the camera took it, as far as the source knows; set by the stream.
    std::chrono::system_clock::time_point recorded_at;
    bool placeholder = false; ///< A "no signal" picture, for a source that is down.
    bool after_break = false; ///< The first frame after the source was down or jumped in time.
    Time first_time{};        ///< The `time` of the input's first frame. Negative if reading starts later.
    Time skipped{};           ///< As in SourceInfo.

    /// The time that filters get. It does not depend on where reading has started.
    [[nodiscard]] Time input_time() const { return time + skipped; }
    /// The time that `from=`, `to=` and keyframes are compared with.
    [[nodiscard]] Time since_first_frame() const { return time - first_time; }
};

/// What travels with a frame besides its pixels and its time. Each output of a plan gets that of its input.
struct SideData {
    Generation generation;                       ///< Of the chains that it has passed; set by the stream.
    std::shared_ptr<const std::string> captions; ///< Closed captions (ATSC A/53) that came with it, or null.
    Results results;                             ///< What the latest chain has measured in it.
    /// Areas that were given for this frame from outside, for a mask. Null if none were given, which is not
    /// the same as an empty list.
    std::shared_ptr<const std::vector<Box>> boxes;
};

/// A picture in host memory. Copies share the pixels, which nobody changes once the frame is handed on.
struct Frame {
    VideoFormat format;
    FrameProperties properties;
    SideData side_data;
    std::array<Plane, 4> planes{};
    std::shared_ptr<FrameMemory> memory;
    /// The picture as it was decoded, if PixelFormat cannot describe that, for lossless encoders to take
    /// unchanged. Only a plan with no filter hands it on.
    std::shared_ptr<FrameMemory> original;

    /// False for the frames of a sink that wants only results.
    [[nodiscard]] bool has_pixels() const { return planes[0].data != nullptr; }
};

/// Bytes of a frame whose planes follow one another with no padding.
std::size_t packed_bytes(const VideoFormat& format);

/// The planes of such a frame that starts at `data`.
std::array<Plane, 4> packed_planes(const VideoFormat& format, std::uint8_t* data);

/// Copies the pixels between two frames of one size and pixel format.
void copy_pixels(const Frame& from, Frame& to);

/// Reads a still picture, in any pixel format and orientation. Throws Error.
using PictureLoader = std::function<Frame(const std::string& path)>;

} // namespace pixelmill
