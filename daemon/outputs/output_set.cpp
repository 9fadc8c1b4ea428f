#include "daemon/outputs/output_set.hpp"

#include "av/protocol_options.hpp"
#include "av/url.hpp"
#include "live/container_writer.hpp"

namespace pixelmill {
namespace {

using OutputKind = OutputSettings::Kind;

std::string muxer_of(const OutputSettings& output) {
    if (output.kind == OutputKind::device)
        return "video4linux2";
    return live_format_for(output.target, output.format == "y4m" ? "yuv4mpegpipe" : output.format);
}

/// For a copy, the encoding that takes its place when the filters may change the picture.
EncodingSettings encoding_of(const OutputSettings& output) {
    const std::string muxer = muxer_of(output);
    const bool raw =
        output.kind == OutputKind::device || (output.kind == OutputKind::listen && output.format != "mpegts");
    const char* usual = muxer == "yuv4mpegpipe"   ? "wrapped_avframe"
                        : raw && !output.copies() ? "rawvideo"
                        : muxer == "webm"         ? "libvpx"
                                                  : "libx264";
    Options options = output.options;
    if (output.kind == OutputKind::push)
        take_tls_options(options);
    return {.codec = output.codec.empty() || output.copies() ? usual : output.codec,
            .options = options,
            .profile = OutputProfile::live,
            .holds_size = raw,
            .webcam = output.kind == OutputKind::device};
}

} // namespace

void require_usable(const OutputSettings& output) {
    if (!output.is_direct_socket() && output.kind != OutputKind::webhook)
        OutputEncoding(encoding_of(output), {}).validate_for(muxer_of(output));
}

std::vector<std::shared_ptr<Listener>> reserve_sockets(Network& network,
                                                       const std::vector<OutputSettings>& outputs,
                                                       const std::filesystem::path& folder) {
    std::vector<std::shared_ptr<Listener>> listeners;
    for (const OutputSettings& output : outputs)
        if (output.kind == OutputKind::listen)
            listeners.push_back(network.listen(Address::parse(output.target, folder)));
    return listeners;
}

void OutputSet::Output::close() const {
    if (encoder)
        encoder->remove(packet_sink);
    else if (direct.sink)
        direct.sink->finish();
}

OutputStatus OutputSet::Output::status() const {
    if (copy && !copy->needs_encoder())
        return copy->status();
    return encoder ? encoder->status_of(*packet_sink) : webhook ? webhook->status() : direct.status();
}

void OutputSet::update(const std::vector<OutputSettings>& wanted, const Chain& chain) {
    const std::vector<Output> before = outputs();
    std::vector<Output> known = before;
    std::vector<Output> after;
    for (const OutputSettings& settings : wanted) {
        if (std::ranges::find(known, settings, &Output::settings) == known.end())
            known.push_back(open(settings, known));
        after.push_back(*std::ranges::find(known, settings, &Output::settings));
    }

    // Whoever keeps the audio out of one output does not expect viewers to hear it.
    const bool audible = std::ranges::all_of(wanted, &OutputSettings::audio);
    if (std::exchange(viewers_hear_, audible) != audible)
        close_viewers();
    update_triggers(after, wanted, chain);
    std::vector<std::shared_ptr<CopyingSink>> copies;
    for (const Output& output : after)
        if (output.copy)
            copies.push_back(output.copy);
    copier_->set_sinks(std::move(copies));
    for (const Output& output : known) {
        const auto in = [&](const std::vector<Output>& list) {
            return std::ranges::find(list, output.settings, &Output::settings) != list.end();
        };
        if (output.encoder && !in(before))
            output.encoder->add(output.packet_sink);
        if (!in(after))
            output.close();
    }
    const std::scoped_lock lock(mutex_);
    outputs_ = std::move(after);
}

void OutputSet::allow_copying(bool allowed) {
    copying_allowed_ = allowed;
    for (const Output& output : outputs())
        if (output.copy)
            output.copy->allow_copying(allowed);
}

void OutputSet::update_triggers(const std::vector<Output>& outputs,
                                const std::vector<OutputSettings>& settings, const Chain& chain) {
    TriggerSet::Wanted wanted;
    for (const EventRule& rule : event_rules(settings, chain))
        wanted.try_emplace(rule);
    for (const Output& output : outputs) {
        if (output.webhook)
            wanted[event_rule_of(output.settings, settings)].webhooks.push_back(output.webhook);
        if (output.event_recording)
            wanted[event_rule_of(output.settings, settings)].recordings.push_back(output.event_recording);
    }
    triggers_.update(wanted);
}

OutputSet::Output OutputSet::open(const OutputSettings& settings, const std::vector<Output>& others) const {
    Output output{.settings = settings};
    if (settings.is_direct_socket()) {
        output.direct =
            open_direct_socket(context_.network, Address::parse(settings.target, context_.folder), settings);
        return output;
    }
    if (settings.kind == OutputKind::webhook) {
        output.webhook = std::make_shared<Webhook>(context_.stream, settings.target,
                                                   with_tls_files_in(context_.folder, settings.options));
        return output;
    }
    output.encoder = encoder_for(encoding_of(settings), others);
    output.packet_sink = open_packet_sink(settings);
    output.event_recording = std::dynamic_pointer_cast<EventRecording>(output.packet_sink);
    if (settings.copies()) {
        output.packet_sink = output.copy =
            std::make_shared<CopyingSink>(context_.stream, output.packet_sink, muxer_of(settings));
        output.copy->allow_copying(copying_allowed_);
    }
    return output;
}

std::shared_ptr<LiveEncoder> OutputSet::encoder_for(const EncodingSettings& encoding,
                                                    const std::vector<Output>& others) const {
    for (const Output& other : others)
        if (other.encoder && other.encoder->settings() == encoding)
            return other.encoder;
    if (viewers_encoder_ && viewers_encoder_->settings() == encoding)
        return viewers_encoder_;
    return std::make_shared<LiveEncoder>(context_.stream, encoding, context_.audio);
}

bool OutputSet::add_viewer(std::shared_ptr<Reader> reader) {
    if (!viewers_) {
        auto encoder = encoder_for(encoding_of({.kind = OutputKind::record, .format = "mp4"}), outputs());
        auto viewers = std::make_shared<ContainerSocket>("live.mp4", "mp4", viewers_hear_);
        encoder->add(viewers);
        const std::scoped_lock lock(mutex_);
        viewers_ = std::move(viewers);
        viewers_encoder_ = std::move(encoder);
    }
    return viewers_->add(std::move(reader));
}

void OutputSet::close_viewers() {
    if (!viewers_)
        return;
    const auto encoder = viewers_encoder_; // So that its thread is not joined under the lock.
    encoder->remove(viewers_);
    const std::scoped_lock lock(mutex_);
    viewers_.reset();
    viewers_encoder_.reset();
}

bool OutputSet::viewers_gone() const {
    const std::scoped_lock lock(mutex_);
    return viewers_ && viewers_->empty();
}

std::shared_ptr<PacketSink> OutputSet::open_packet_sink(const OutputSettings& settings) const {
    const std::string format = muxer_of(settings);
    if (settings.kind == OutputKind::listen)
        return std::make_shared<ContainerSocket>(
            context_.network, Address::parse(settings.target, context_.folder), format, settings.audio);

    OutputOptions target{.location = settings.target,
                         .format = format,
                         .name = settings.target,
                         .profile = OutputProfile::live,
                         .audio = settings.audio};
    if (settings.kind != OutputKind::record) {
        Options options = with_tls_files_in(context_.folder, settings.options);
        target.tls_options = take_tls_options(options);
        target.name = shown_location(settings.target);
        return std::make_shared<ContainerWriter>(context_.stream, [target] { return target; });
    }
    const auto files = std::make_shared<RecordingFiles>(settings, context_.folder, recordings_);
    if (!settings.when.empty())
        return std::make_shared<EventRecording>(context_.events, context_.stream, settings, target, files);
    const auto next_file = [files, target]() mutable {
        target.location = "file:" + files->next().native();
        return target;
    };
    return std::make_shared<ContainerWriter>(
        context_.stream, next_file,
        ContainerWriterOptions{.segment = from_seconds(settings.segment_seconds)});
}

std::vector<OutputSet::Output> OutputSet::outputs() const {
    const std::scoped_lock lock(mutex_);
    return outputs_;
}

std::vector<std::shared_ptr<Sink>> OutputSet::sinks() const {
    std::vector<std::shared_ptr<Sink>> sinks = triggers_.sinks();
    for (const Output& output : outputs()) {
        if (output.copy && !output.copy->needs_encoder())
            continue;
        const auto sink = output.encoder ? output.encoder : output.direct.sink;
        if (sink && std::ranges::find(sinks, sink) == sinks.end())
            sinks.push_back(sink);
    }
    const std::scoped_lock lock(mutex_);
    if (viewers_encoder_ && std::ranges::find(sinks, viewers_encoder_) == sinks.end())
        sinks.push_back(viewers_encoder_);
    return sinks;
}

std::vector<std::pair<OutputSettings, OutputStatus>> OutputSet::status() const {
    std::vector<std::pair<OutputSettings, OutputStatus>> all;
    for (const Output& output : outputs())
        all.emplace_back(output.settings, output.status());
    return all;
}

void OutputSet::forget_up_to(Time time) const {
    for (const Output& output : outputs())
        if (output.event_recording)
            output.event_recording->forget_up_to(time);
}

void OutputSet::finish() const {
    copier_->finish();
    for (const auto& sink : sinks())
        sink->finish();
}

} // namespace pixelmill
