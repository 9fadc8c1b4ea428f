#pragma once

#include "filter/side_input.hpp"
#include "live/input_connection.hpp"

#include <thread>

namespace pixelmill {

/// A camera or another stream as a side input. It never waits: it gives the frame that has arrived last, and
/// "no signal" while its source is late or down. Its thread connects, paces the frames and reconnects.
class LiveSideInput final : public SideInput {
public:
    /// `name` is for the log. `first` is shown until the connection gives a frame.
    LiveSideInput(std::string name, InputOpener opener, std::optional<Frame> first = {});

    [[nodiscard]] Kind kind() const override { return Kind::live; }
    [[nodiscard]] VideoFormat format() const override;
    Frame frame_at(Time time, const std::stop_token& stop) override;

private:
    void keep_connected(const std::string& name, const InputOpener& opener, const std::stop_token& stop);
    void play(InputConnection& connection, const std::stop_token& stop);
    void mark_down();
    /// Call it with `mutex_` locked.
    [[nodiscard]] bool has_current_frame() const;

    mutable std::mutex mutex_;
    std::optional<Frame> latest_;
    Clock::time_point arrived_ = Clock::now(); ///< Of `latest_`.
    bool finished_ = false;                    ///< The source was a file, whose last frame stays.
    VideoFormat format_;                       ///< Of the latest frame.
    std::optional<Frame> no_signal_;           ///< Drawn for `format_`.

    std::jthread thread_;
};

/// Connects to a URL or camera that a filter names.
InputOpener side_url_opener(InputOptions input, bool loop);

} // namespace pixelmill
