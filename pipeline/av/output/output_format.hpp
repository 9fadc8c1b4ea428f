#pragma once

#include "av/output/output.hpp"
#include "av/output/video_encoder.hpp"

#include <mutex>

namespace pixelmill {

/// An output's encoder and picture format. The first picture that is offered settles both, since files cannot
/// change them. Thread-safe.
class OutputFormat {
public:
    /// Viewers of single pictures and GIFs know only square pixels.
    enum class Aspect { kept, square };

    /// Throws UsageError for a wrong codec.
    OutputFormat(const OutputOptions& options, const AVOutputFormat& container, const SourceInfo& source,
                 Aspect aspect = Aspect::kept);

    /// An answer for `Sink::accept`. Throws UsageError for a wrong option.
    [[nodiscard]] VideoFormat accept(const VideoFormat& offered);

    // After the first `accept`.
    [[nodiscard]] const Encoding& encoding() const { return encoding_.value(); }
    /// `frames` is how many it will be given, if that is known.
    [[nodiscard]] VideoEncoder open_encoder(int threads, std::optional<std::size_t> frames = {}) const;

    /// For messages.
    [[nodiscard]] const std::string& output() const { return output_; }

private:
    void settle(const VideoFormat& offered);

    const std::string output_;
    const std::string codec_;
    const Tags options_;
    const AVOutputFormat& container_;
    const Rational frame_rate_;
    const Rational time_base_;
    const std::optional<PixelFormat> stated_;
    const Aspect aspect_;

    std::mutex mutex_;
    std::optional<Encoding> encoding_;
    VideoFormat format_;
};

} // namespace pixelmill
