#pragma once

#include "daemon/live/stream_runner.hpp"
#include "media/live/still.hpp"

namespace pixelmill {

struct PreviewWish {
    StillKind kind = StillKind::jpeg;
    int width = max_frame_side;                           ///< At most.
    auto operator<=>(const PreviewWish&) const = default; // NOLINT(modernize-use-nullptr): a false alarm.
};

/// Keeps the latest frame of a stream, which the device has scaled and converted for a still. Thread-safe.
class Preview final : public Sink {
public:
    explicit Preview(PreviewWish wish) : wish_(wish) {}

    [[nodiscard]] VideoFormat accept(const VideoFormat& offered) override;
    void write(const Frame& frame) override;
    void finish() override;

    /// The latest frame of the current chain, once there is one later than `after`. After five seconds an
    /// earlier one will do. Nothing if there is none even then, or the stream has ended.
    std::optional<Frame> latest(const std::stop_token& stop, Time after = Time::min());

private:
    const PreviewWish wish_;
    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::optional<Frame> frame_;
    bool finished_ = false;
};

/// Attaches previews to a stream while someone looks. Thread-safe.
class Previews {
public:
    static constexpr std::size_t max_sizes = 8;

    explicit Previews(StreamRunner& runner) : runner_(runner) {}

    /// The preview stays attached for as long as the result is held, and a few seconds more. Throws Error.
    std::shared_ptr<Preview> open(PreviewWish wish);
    /// Detaches those that nobody has wanted for a while.
    void expire();
    void finish();

private:
    struct Entry {
        std::shared_ptr<Preview> preview;
        std::weak_ptr<Preview> loan;
        Clock::time_point wanted_at;
    };

    StreamRunner& runner_;
    std::mutex mutex_;
    std::map<PreviewWish, Entry> entries_;
};

/// Passes one frame through a chain of its own. Throws Error.
Frame filter_frame(Engine& engine, const Frame& frame, const Chain& chain, PreviewWish wish,
                   const std::string& name);

} // namespace pixelmill
