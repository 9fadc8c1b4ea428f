// Hardware decoding and encoding, through libav's hardware contexts. A process has one context of each kind.
#pragma once

#include "av/input/input.hpp"
#include "av/libav.hpp"
#include "core/machine.hpp"

#include <utility>

namespace pixelmill {

/// Sets up a decoder, before it is opened, to use NVDEC or VAAPI. Returns false if the machine has neither,
/// or the codec's standard lets hardware give other pixels than software.
bool decode_in_hardware(AVCodecContext& decoder);

/// Hold one while a hardware decoder works on a packet. A thread that waits for NVDEC keeps polling it, so
/// only as many are let in as keep it busy. The others sleep, and get their turns in the order in which they
/// came.
class HardwareDecoderTurn {
public:
    HardwareDecoderTurn();
    HardwareDecoderTurn(const HardwareDecoderTurn&) = delete;
    HardwareDecoderTurn& operator=(const HardwareDecoderTurn&) = delete;
    ~HardwareDecoderTurn();
};

/// While the result lives, the hardware decoder writes straight into this memory, if it can.
std::shared_ptr<void> register_for_downloads(void* data, std::size_t bytes);

/// Whether this is an encoder of a small board, such as the Raspberry Pi's `h264_v4l2m2m`.
inline bool is_v4l2_encoder(const AVCodec& codec) {
    return std::string_view(codec.name).ends_with("_v4l2m2m");
}

/// A copy of the frame with packed rows, and with spare ones up to a multiple of 32. libav reads as many rows
/// for a V4L2 encoder as its driver has rounded the height up to.
OwnedFrame with_spare_rows(const AVFrame& frame);

/// Gives an encoder that takes frames only on its device, as VAAPI's do, a pool of them. Its size and
/// `pix_fmt` must be set. Other encoders are left alone. Throws Error.
void prepare_uploads(AVCodecContext& encoder);

/// A copy of the frame in the pool from `prepare_uploads`.
OwnedFrame upload(const AVFrame& frame, const AVCodecContext& encoder);

/// Decides whether an input is decoded in hardware. If not, it counts in `software_pixels` while this lives.
class HardwareDecodePolicy {
public:
    HardwareDecodePolicy(const InputOptions& options, const AVCodecParameters& video)
        : pixels_(std::int64_t{video.width} * video.height), total_(options.software_pixels) {
        constexpr std::int64_t pixels_per_core = 1920 * 1080; // At 30 frames a second, a third of its time.
        const std::int64_t others = total_ ? total_->fetch_add(pixels_) : 0;
        // There is a pool when a GPU does the filtering.
        const auto busy = [&] {
            return others >= usable_cores() * pixels_per_core ||
                   (options.pool && others >= pixels_per_core && video_engine_outruns_software());
        };
        const bool has_session = options.kept_decoder && options.kept_decoder->decoder;
        hardware_ = options.decoding == Decoding::hardware || has_session ||
                    (options.decoding == Decoding::automatic &&
                     std::cmp_greater_equal(pixels_, least_area_for_hardware) && busy());
        if (hardware_)
            stop_counting();
    }
    HardwareDecodePolicy(const HardwareDecodePolicy&) = delete;
    HardwareDecodePolicy& operator=(const HardwareDecodePolicy&) = delete;
    ~HardwareDecodePolicy() { stop_counting(); }

    [[nodiscard]] bool in_hardware() const { return hardware_; }

private:
    void stop_counting() {
        if (total_)
            *std::exchange(total_, nullptr) -= pixels_;
    }

    std::int64_t pixels_;
    std::atomic<std::int64_t>* total_;
    bool hardware_ = false;
};

} // namespace pixelmill
