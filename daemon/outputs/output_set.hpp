#pragma once

#include "config/settings.hpp"
#include "daemon/events/trigger_set.hpp"
#include "daemon/outputs/recording_files.hpp"
#include "daemon/outputs/socket_sinks.hpp"
#include "live/live_encoder.hpp"
#include "live/packet_copier.hpp"

namespace pixelmill {

/// Throws UsageError for a format, codec or option that libav does not have.
void require_usable(const OutputSettings& output);

/// Opens the sockets of these outputs, and keeps them open while the result is held. Throws Error.
[[nodiscard]] std::vector<std::shared_ptr<Listener>>
reserve_sockets(Network& network, const std::vector<OutputSettings>& outputs,
                const std::filesystem::path& folder);

/// The outputs of one stream. Those with equal settings share an encoder.
class OutputSet {
public:
    struct Context {
        std::string stream;
        Network& network;
        EventHub& events;
        std::filesystem::path folder;    ///< Where relative paths start.
        std::filesystem::path state_dir; ///< For the lists of recorded files.
        AudioTrackGetter audio;
    };

    explicit OutputSet(Context context)
        : context_(std::move(context)),
          recordings_(std::make_shared<RecordingLists>(context_.stream, context_.state_dir / "recordings")),
          triggers_(context_.events, context_.stream),
          copier_(std::make_shared<PacketCopier>(context_.audio)) {}

    /// Opens and closes outputs, and leaves those that stay untouched. One thread calls it at a time, and
    /// `sinks` may be different afterwards. `chain` is the one that feeds them. Throws Error.
    void update(const std::vector<OutputSettings>& wanted, const Chain& chain);
    /// Whether the outputs with `codec = "copy"` may have the camera's packets. Otherwise they are encoded,
    /// and no packet of the camera reaches them once this returns. It is like `update` too.
    void allow_copying(bool allowed);

    /// Serves fragmented MP4 to a reader, from the encoder that has the default settings. Returns false if
    /// there are too many. This and the next are like `update`: one thread at a time, and `sinks` may change.
    bool add_viewer(std::shared_ptr<Reader> reader);
    /// Disconnects the viewers, and lets go of their encoder.
    void close_viewers();

    // The rest is thread-safe and never blocks.
    /// They also change by themselves, when a copy gains or loses its encoder.
    [[nodiscard]] std::vector<std::shared_ptr<Sink>> sinks() const;
    /// The sink for the stream's input, before it is decoded.
    [[nodiscard]] std::shared_ptr<Sink> input_sink() const { return copier_; }
    [[nodiscard]] std::vector<std::pair<OutputSettings, OutputStatus>> status() const;
    /// The names of the results that start events.
    [[nodiscard]] std::set<std::string> event_results() const { return triggers_.results(); }
    /// Whether there have been viewers since `close_viewers`, and all of them have gone.
    [[nodiscard]] bool viewers_gone() const;
    /// See EventRecording::forget_up_to.
    void forget_up_to(Time time) const;
    /// Closes recordings and connections, even if no frame ever comes again.
    void finish() const;

private:
    /// Either `direct`, or `webhook`, or an encoder and one of its packet sinks.
    struct Output {
        OutputSettings settings;
        DirectSocket direct;
        std::shared_ptr<Webhook> webhook;
        std::shared_ptr<LiveEncoder> encoder;
        std::shared_ptr<PacketSink> packet_sink;
        // Where these are set, they are `packet_sink` or what it feeds.
        std::shared_ptr<CopyingSink> copy;
        std::shared_ptr<EventRecording> event_recording;

        void close() const;
        [[nodiscard]] OutputStatus status() const;
    };

    [[nodiscard]] std::vector<Output> outputs() const;
    [[nodiscard]] Output open(const OutputSettings& settings, const std::vector<Output>& others) const;
    [[nodiscard]] std::shared_ptr<LiveEncoder> encoder_for(const EncodingSettings& encoding,
                                                           const std::vector<Output>& others) const;
    void update_triggers(const std::vector<Output>& outputs, const std::vector<OutputSettings>& settings,
                         const Chain& chain);
    [[nodiscard]] std::shared_ptr<PacketSink> open_packet_sink(const OutputSettings& settings) const;

    const Context context_;
    const std::shared_ptr<RecordingLists> recordings_;
    TriggerSet triggers_;
    const std::shared_ptr<PacketCopier> copier_;
    bool copying_allowed_ = false;
    mutable std::mutex mutex_;
    std::vector<Output> outputs_;
    // Both are null while nobody watches.
    std::shared_ptr<ContainerSocket> viewers_;
    std::shared_ptr<LiveEncoder> viewers_encoder_;
    bool viewers_hear_ = true;
};

} // namespace pixelmill
