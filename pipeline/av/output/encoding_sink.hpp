#pragma once

#include "av/output/output_encoding.hpp"
#include "av/output/video_encoder.hpp"
#include "core/error.hpp"

namespace pixelmill {

/// A sink that encodes, and leaves the packets to its subclass.
class EncodingSink : public Sink {
public:
    [[nodiscard]] VideoFormat accept(const VideoFormat& offered) final { return encoding_->accept(offered); }
    [[nodiscard]] bool takes_any_strides() const final { return true; }

    void write(const Frame& frame) final {
        if (!encoder_)
            start(encoder_.emplace(encoding_->open_encoder(threads_, frames_)).track());
        take(encoder_->encode(frame));
    }

    void finish() final {
        if (!encoder_)
            throw Error("cannot write {}: there was no frame", encoding_->name());
        take(encoder_->drain());
        complete();
    }

protected:
    EncodingSink(std::shared_ptr<OutputEncoding> encoding, int threads,
                 std::optional<std::size_t> frames = {})
        : encoding_(std::move(encoding)), threads_(threads), frames_(frames) {}

    virtual void start(const Track& /*video*/) {}
    virtual void take(Packets packets) = 0;
    virtual void complete() = 0;

private:
    const std::shared_ptr<OutputEncoding> encoding_;
    const int threads_;
    const std::optional<std::size_t> frames_;
    std::optional<VideoEncoder> encoder_;
};

} // namespace pixelmill
