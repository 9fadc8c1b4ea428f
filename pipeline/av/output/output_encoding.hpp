#pragma once

#include "av/output/output.hpp"

#include <mutex>

struct AVOutputFormat;

namespace pixelmill {

struct Encoding;
class VideoEncoder;

/// How an output's video is encoded. Live outputs with equal settings can share one encoder.
struct EncodingSettings {
    std::string codec; ///< An encoder's name; empty for the container's default.
    std::map<std::string, std::string> options;
    OutputProfile profile = OutputProfile::file;
    /// For live containers that cannot change size: while anyone reads, frames are scaled to the first size.
    bool holds_size = false;
    bool webcam = false;        ///< For a V4L2 device, whose readers expect BT.601 at any size.
    bool square_pixels = false; ///< Viewers of single pictures and GIFs ignore the sample aspect ratio.

    bool operator==(const EncodingSettings&) const = default;
};

inline constexpr Time live_keyframe_interval = std::chrono::seconds(2);

/// Chooses an output's encoder, its options, and the format of the frames that it takes. With the file
/// profile, the first format that is offered fixes them all, since a file cannot change them. Thread-safe.
class OutputEncoding {
public:
    /// For a file. Throws UsageError for a wrong codec.
    OutputEncoding(const OutputOptions& options, const AVOutputFormat& container, const SourceInfo& source,
                   bool square_pixels = false);
    /// For a live stream, whose packets may go into several containers. `name` is for messages.
    OutputEncoding(EncodingSettings settings, std::string name);

    [[nodiscard]] const EncodingSettings& settings() const { return settings_; }
    [[nodiscard]] const std::string& name() const { return name_; }
    /// Throws UsageError unless the encoder exists, takes the options, and fits into the muxer called
    /// `format`.
    void validate_for(const std::string& format) const;

    /// An answer for `Sink::accept`. Throws UsageError for a wrong option.
    [[nodiscard]] VideoFormat accept(const VideoFormat& offered);
    /// Makes `accept` answer with this format, until it is called again with none.
    void hold(std::optional<VideoFormat> format);

    /// The encoder with its options. The live profile adds those for low delay, and a bit rate for this size
    /// and rate.
    [[nodiscard]] Encoding encoding(Size size = {}, double frame_rate = 0) const;
    /// For a file, after the first `accept`. `frames` is how many it will be given, if that is known.
    [[nodiscard]] VideoEncoder open_encoder(int threads, std::optional<std::size_t> frames = {}) const;

private:
    [[nodiscard]] Encoding choose_encoder() const;
    [[nodiscard]] VideoFormat fit(const VideoFormat& offered) const;

    const EncodingSettings settings_;
    const std::string name_;
    const AVOutputFormat& container_;
    const Rational frame_rate_{};
    const Rational time_base_{};
    const std::optional<PixelFormat> source_pixels_; ///< As the source's bitstream states them.

    std::mutex mutex_;
    VideoFormat first_offered_; ///< For a file. The default encoder depends on it.
    std::optional<VideoFormat> held_;
};

} // namespace pixelmill
