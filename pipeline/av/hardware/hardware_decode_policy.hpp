#pragma once

#include "av/input/input.hpp"
#include "av/libav.hpp"
#include "core/machine.hpp"

#include <atomic>
#include <utility>

namespace pixelmill {

/// Decides where a video is decoded, and counts the pixels that the process's software decoders have in hand.
class HardwareDecodePolicy {
public:
    HardwareDecodePolicy(Decoding wanted, const AVCodecParameters& video)
        : pixels_(std::int64_t{video.width} * video.height) {
        constexpr std::int64_t pixels_per_core = 1920 * 1080; // At 30 frames a second, a third of its time.
        const bool busy = in_software.fetch_add(pixels_) >= usable_cores() * pixels_per_core;
        hardware_ =
            wanted == Decoding::hardware || (wanted == Decoding::automatic && busy &&
                                             std::cmp_greater_equal(pixels_, least_area_for_hardware));
        if (hardware_)
            in_software -= std::exchange(pixels_, 0);
    }
    HardwareDecodePolicy(const HardwareDecodePolicy&) = delete;
    HardwareDecodePolicy& operator=(const HardwareDecodePolicy&) = delete;
    ~HardwareDecodePolicy() { in_software -= pixels_; }

    [[nodiscard]] bool in_hardware() const { return hardware_; }

private:
    static inline std::atomic<std::int64_t> in_software = 0;
    std::int64_t pixels_;
    bool hardware_ = false;
};

} // namespace pixelmill
