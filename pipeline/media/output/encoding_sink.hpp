#pragma once

#include "media/output.hpp"
#include "media/output/video_encoder.hpp"

#include <mutex>

namespace pixelmill {

/// A sink that encodes. It keeps the format of its first frame, since files cannot change theirs.
class EncodingSink : public Sink {
public:
    [[nodiscard]] VideoFormat accept(const VideoFormat& offered) final;
    void write(const Frame& frame) final;
    void finish() final;

protected:
    /// Throws UsageError for a wrong codec.
    EncodingSink(OutputOptions options, const AVOutputFormat& container, const SourceInfo& source);

    /// Viewers of single pictures and GIFs know only square pixels.
    [[nodiscard]] virtual bool needs_square_pixels() const { return false; }
    virtual void start(const Track& /*video*/) {}
    virtual void take(Packets packets) = 0;
    virtual void complete() = 0;

private:
    const OutputOptions options_;
    const AVOutputFormat& container_;
    const VideoEncoderOptions encoder_options_;

    std::mutex mutex_;
    std::optional<Encoding> encoding_; ///< Set once, with `format_`, by the first `accept`.
    VideoFormat format_;
    std::optional<VideoEncoder> encoder_;
};

} // namespace pixelmill
