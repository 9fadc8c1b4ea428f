// The `frames` format of docs/protocol.md: a 64-byte little-endian header, then packed pixels.
#pragma once

#include "core/sink.hpp"

#include <span>
#include <vector>

namespace pixelmill::wire {

using Header = std::array<std::uint8_t, 64>;

/// RGBA, RGB3, BGR3, GREY and YU12.
const std::vector<std::string>& pixel_names();

/// The picture `offered` as it is sent in the pixels called `name`. Throws UsageError for an unknown name.
VideoFormat sent_as(const VideoFormat& offered, std::string_view name);

/// Writes the frames format. A subclass says where the bytes go.
class FramesSink : public Sink {
public:
    [[nodiscard]] VideoFormat accept(const VideoFormat& offered) final;
    void write(const Frame& frame) final;

protected:
    /// `pixels` is one of `pixel_names`. Empty keeps the pixels that are offered, or is RGBA if they have no
    /// name. Throws UsageError.
    explicit FramesSink(std::string pixels);

    /// `pixels` lie in `frame.memory`.
    virtual void send(const Frame& frame, const Header& header, std::span<const std::uint8_t> pixels) = 0;

private:
    const std::string pixels_;
    std::int64_t last_sequence_ = -1;
    std::int64_t index_to_sequence_ = 0; ///< Keeps the sequence rising when a stream's indexes start again.
};

/// The frame's line in the `results` format, without the line break.
std::string results_json(const Frame& frame);

struct ParsedHeader {
    VideoFormat format;
    FrameProperties properties;
    std::size_t extra_header_bytes = 0; ///< Between this header and the pixels.
    int stride = 0;                     ///< Of the first plane.
    std::size_t pixel_bytes = 0;
};

/// Throws Error, naming the field that is wrong.
ParsedHeader read_header(const Header& header);

} // namespace pixelmill::wire
