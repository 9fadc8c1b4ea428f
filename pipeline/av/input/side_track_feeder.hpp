#pragma once

#include "av/input/input.hpp"

#include <functional>

namespace pixelmill {

/// Reads an input once more for its other tracks, and hands their packets on in step with video that comes
/// from elsewhere.
class SideTrackFeeder {
public:
    using Receiver = std::function<void(const PacketPtr&)>;

    /// `source` was opened with `input`. Throws Error.
    SideTrackFeeder(InputOptions input, const SourceInfo& source, Receiver receiver,
                    std::stop_token stop = {});

    /// Hands on the packets up to the first that is later than `time`.
    void carry_past(Time time);
    /// As Source::broke_off.
    [[nodiscard]] const std::optional<std::string>& broke_off() const { return broke_off_; }

private:
    std::unique_ptr<Source> source_; ///< Null when no packet is left.
    const Receiver receiver_;
    const std::stop_token stop_;
    Time reached_ = Time::min();
    std::optional<std::string> broke_off_;
};

} // namespace pixelmill
