#pragma once

#include "av/input/input.hpp"
#include "av/libav.hpp"
#include "core/machine.hpp"

#include <utility>

namespace pixelmill {

/// Decides whether an input is decoded in hardware. If not, it counts in `software_pixels` while this lives.
class HardwareDecodePolicy {
public:
    HardwareDecodePolicy(const InputOptions& options, const AVCodecParameters& video)
        : pixels_(std::int64_t{video.width} * video.height), total_(options.software_pixels) {
        constexpr std::int64_t pixels_per_core = 1920 * 1080; // At 30 frames a second, a third of its time.
        const bool busy = total_ && total_->fetch_add(pixels_) >= usable_cores() * pixels_per_core;
        hardware_ = options.decoding == Decoding::hardware ||
                    (options.decoding == Decoding::automatic && busy &&
                     std::cmp_greater_equal(pixels_, least_area_for_hardware));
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
