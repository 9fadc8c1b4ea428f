#pragma once

#include "av/output/still.hpp"
#include "core/waiting.hpp"
#include "stream/stream.hpp"

namespace pixelmill {

struct PreviewOptions {
    StillKind kind = StillKind::jpeg;
    int width = max_frame_side;                              ///< At most.
    auto operator<=>(const PreviewOptions&) const = default; // NOLINT(modernize-use-nullptr): a false alarm.
};

/// Keeps the latest frame of a stream. Thread-safe.
class LatestFrame : public Sink {
public:
    void write(const Frame& frame) final;
    void finish() final;

    struct State {
        std::optional<Frame> frame; ///< The latest, if the current chain has made it.
        bool finished = false;
        std::stop_token changed; ///< Requested at the next frame, or at the end.
    };
    [[nodiscard]] State state() const;

private:
    mutable std::mutex mutex_;
    std::optional<Frame> frame_;
    bool finished_ = false;
    std::stop_source changed_;
};

/// The latest frame without its pixels, so that no picture is converted or downloaded.
class LatestResults final : public LatestFrame {
public:
    [[nodiscard]] bool wants_pictures() const override { return false; }
    [[nodiscard]] VideoFormat accept(const VideoFormat& offered) override { return offered; }
};

/// The latest frame, which the device has scaled and converted for a still.
class Preview final : public LatestFrame {
public:
    explicit Preview(PreviewOptions options) : options_(options) {}

    [[nodiscard]] VideoFormat accept(const VideoFormat& offered) override;

    /// A frame of this preview as a JPEG or PNG file. All viewers of a frame share the work.
    std::string encode(const Frame& frame);

private:
    const PreviewOptions options_;
    std::mutex encoding_; ///< Guards the next two, so that encoding never holds up the stream.
    std::optional<Time> encoded_time_;
    std::string encoded_;
};

/// Attaches previews to a stream while they have viewers. Thread-safe.
class Previews {
public:
    static constexpr std::size_t max_sizes = 8;
    /// It is available beyond that limit, so that viewers cannot keep an event from its picture.
    static constexpr PreviewOptions for_events{.width = 640};

    using SinkChange = std::function<void(const std::shared_ptr<Sink>&)>;

    /// `attach` may throw Error.
    Previews(SinkChange attach, SinkChange detach) : attach_(std::move(attach)), detach_(std::move(detach)) {}

    /// The preview stays attached for as long as the result is held, and a few seconds more. Throws Error.
    std::shared_ptr<Preview> open(PreviewOptions options);
    /// Detaches those that nobody has wanted for a while.
    void expire();
    void finish();

private:
    struct Entry {
        std::shared_ptr<Preview> preview;
        std::weak_ptr<Preview> handle;
        Clock::time_point wanted_at;
    };

    const SinkChange attach_;
    const SinkChange detach_;
    std::mutex mutex_;
    std::map<PreviewOptions, Entry> entries_;
};

/// Passes one frame through a chain of its own. Throws Error.
Frame filter_frame(Engine& engine, const Frame& frame, const Chain& chain, PreviewOptions options,
                   const std::string& name, SideInputOpener open_side_input = {});

} // namespace pixelmill
