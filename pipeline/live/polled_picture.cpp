#include "live/polled_picture.hpp"

#include "core/error.hpp"
#include "core/waiting.hpp"

namespace pixelmill {
namespace {

class PolledPicture final : public Source {
public:
    PolledPicture(std::unique_ptr<Source> first, InputOptions input, PollRate rate)
        : info_{.name = first->info().name, .live = true}, input_(std::move(input)), rate_(std::move(rate)),
          first_(std::move(first)) {
        // A camera that has answered once gets no more time for a picture than any other gets for a frame.
        input_.first_frame_timeout = input_.frame_timeout;
        input_.keyframe_timeout = {};
        if (input_.format.empty())
            input_.format = "image2pipe";
    }

    [[nodiscard]] const SourceInfo& info() const override { return info_; }

    std::optional<Item> read(const std::stop_token& stop) override {
        if (!first_ && !wait_for_next_fetch(stop))
            return std::nullopt;
        const std::unique_ptr<Source> fetched = first_ ? std::move(first_) : open_input(input_, stop);
        if (!fetched->info().snapshot) // A stream that ended after its first frame has been taken for one.
            throw Error("{} no longer gives a single picture", info_.name);
        std::optional<Item> item = fetched->read(stop);
        if (Frame* frame = item ? std::get_if<Frame>(&*item) : nullptr) {
            // The planned time has no jitter, so the stream's own limit of `fps` drops no picture.
            frame->properties.time = planned_.time_since_epoch();
            frame->properties.duration = interval();
        }
        return item;
    }

private:
    [[nodiscard]] Time interval() const {
        const double rate = rate_ ? rate_->load() : 0;
        return from_seconds(rate > 0 ? 1 / rate : 1);
    }

    /// Returns false after `stop`. Fetches that a slow camera has missed are not made up for.
    bool wait_for_next_fetch(const std::stop_token& stop) {
        constexpr Time rate_check = std::chrono::milliseconds(250);
        while (Clock::now() < planned_ + interval())
            if (!sleep_until(std::min(planned_ + interval(), Clock::now() + rate_check), stop))
                return false;
        const Time step = interval();
        planned_ += step * std::max<std::int64_t>(1, (Clock::now() - planned_) / step);
        return true;
    }

    const SourceInfo info_;
    InputOptions input_;
    const PollRate rate_;
    std::unique_ptr<Source> first_;
    Clock::time_point planned_ = Clock::now(); ///< Of the latest fetch.
};

} // namespace

std::unique_ptr<Source> poll_picture(std::unique_ptr<Source> first, InputOptions input, PollRate rate) {
    return std::make_unique<PolledPicture>(std::move(first), std::move(input), std::move(rate));
}

} // namespace pixelmill
