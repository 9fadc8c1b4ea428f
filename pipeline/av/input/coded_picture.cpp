#include "av/input/coded_picture.hpp"

#include "av/hardware/hardware.hpp"
#include "av/input/arrival_watch.hpp"
#include "av/input/decoder.hpp"
#include "av/input/frame_import.hpp"
#include "core/error.hpp"
#include "core/no_signal.hpp"

#include <tuple>

namespace pixelmill {
namespace {

template <typename Parameters>
auto video_numbers_of(Parameters& codec) {
    return std::tie(codec.codec_type, codec.codec_id, codec.codec_tag, codec.format, codec.bit_rate,
                    codec.bits_per_coded_sample, codec.bits_per_raw_sample, codec.profile, codec.level,
                    codec.width, codec.height, codec.sample_aspect_ratio.num, codec.sample_aspect_ratio.den,
                    codec.field_order, codec.color_range, codec.color_primaries, codec.color_trc,
                    codec.color_space, codec.chroma_location, codec.video_delay);
}

/// Its packets are timed in nanoseconds.
Track track_from(const TrackFields& fields) {
    const auto codec = make_codec_parameters();
    std::size_t next = 0;
    std::apply(
        [&](auto&... numbers) {
            ((numbers = static_cast<std::remove_reference_t<decltype(numbers)>>(fields.codec.at(next++))),
             ...);
        },
        video_numbers_of(*codec));
    if (!fields.extradata.empty())
        set_extradata(*codec, {reinterpret_cast<const std::uint8_t*>(fields.extradata.data()),
                               fields.extradata.size()});
    Track track{.codec = codec,
                .time_base = nanosecond,
                .frame_rate = to_libav(fields.frame_rate),
                .sample_aspect = to_libav(fields.sample_aspect),
                .metadata = fields.metadata};
    for (const auto& [type, bytes] : fields.side_data)
        track.side_data[static_cast<AVPacketSideDataType>(type)] = bytes;
    return track;
}

TrackFields fields_of(const Track& track, DecodingNeeds needs) {
    return {.needs = std::move(needs),
            .codec =
                std::apply([](auto... numbers) { return std::vector{static_cast<std::int64_t>(numbers)...}; },
                           video_numbers_of(*track.codec)),
            .extradata = std::string(extradata_of(*track.codec)),
            .frame_rate = to_rational(track.frame_rate),
            .sample_aspect = to_rational(track.sample_aspect),
            .metadata = track.metadata,
            .side_data = {track.side_data.begin(), track.side_data.end()}};
}

} // namespace

CodedTrack::CodedTrack(const Track& track, DecodingNeeds needs)
    : track_(std::make_shared<Track>(track)),
      fields_(std::make_shared<TrackFields>(fields_of(track, std::move(needs)))),
      format_(guessed_camera_format()) {
    if (track.codec->width > 0 && track.codec->height > 0)
        format_.size = {track.codec->width, track.codec->height};
}

Frame CodedTrack::frame_of(PacketPtr packet, const FrameProperties& properties,
                           std::optional<Time> shown_after, bool lead_in) const {
    auto picture = std::make_shared<CodedPicture>();
    picture->track = track_;
    picture->track_fields = fields_;
    picture->shown_after = shown_after;
    picture->reordering = track_->codec->video_delay;
    picture->bytes = packet->data->size;
    picture->keyframe = packet->data->flags & AV_PKT_FLAG_KEY;
    picture->lead_in = lead_in;
    picture->packet = std::move(packet);
    Frame frame{.format = format_, .properties = properties, .memory = std::move(picture)};
    frame.properties.decoded_at = std::chrono::system_clock::now();
    return frame;
}

PacketFields CodedPicture::packet_fields() const {
    const AVPacket& data = *packet->data;
    PacketFields fields{
        .bytes = std::string(bytes_of(data)), .flags = data.flags, .shown_after = shown_after};
    for (const AVPacketSideData& entry : std::span(data.side_data, data.side_data_elems))
        fields.side_data[entry.type].assign(entry.data, entry.data + entry.size);
    return fields;
}

struct PictureDecoder::State {
    State(const TrackFields& described, const Track& track, const InputOptions& options)
        : needs(described.needs), policy(options, *track.codec),
          decoder(decoder_for(options.kept_decoder.get(), track, needs.name,
                              {.low_delay = needs.low_delay,
                               .threads = options.decoder_threads,
                               .hardware = policy.in_hardware(),
                               .pool = options.pool})),
          importer(track, needs.name) {}

    const DecodingNeeds needs;
    const HardwareDecodePolicy policy;
    const std::shared_ptr<Decoder> decoder;
    FrameImporter importer;

    FrameProperties next;          ///< Of the latest packet.
    std::optional<Time> last_time; ///< Of the latest frame.
    /// The time of the first packet since the latest frame.
    std::optional<Time> fruitless_since;
    bool ended = false;
};

PictureDecoder::PictureDecoder(const TrackFields& track, const InputOptions& options)
    : state_(std::make_unique<State>(track, track_from(track), options)) {}

PictureDecoder::~PictureDecoder() = default;

void PictureDecoder::send(const PacketFields& fields, const FrameProperties& properties) {
    State& state = *state_;
    state.fruitless_since = state.fruitless_since.value_or(properties.time);
    if (properties.time - *state.fruitless_since >
        (state.last_time ? state.needs.frame_timeout : state.needs.first_frame_timeout))
        throw Error("cannot read {}: {}", state.needs.name, video_does_not_decode);

    const OwnedPacket packet = with_bytes(*make_packet(), fields.bytes);
    packet->flags = fields.flags;
    packet->time_base = nanosecond;
    packet->dts = properties.time.count();
    packet->pts = fields.shown_after ? (properties.time + *fields.shown_after).count() : AV_NOPTS_VALUE;
    for (const auto& [type, bytes] : fields.side_data)
        std::memcpy(allocated(av_packet_new_side_data(packet.get(), static_cast<AVPacketSideDataType>(type),
                                                      bytes.size())),
                    bytes.data(), bytes.size());
    state.next = {.time = properties.time,
                  .duration = properties.duration,
                  .after_break = properties.after_break || state.next.after_break,
                  .first_time = properties.first_time};
    state.decoder->send(packet.get());
}

void PictureDecoder::send_end() {
    state_->ended = true;
    state_->decoder->send(nullptr);
}

std::optional<Frame> PictureDecoder::receive() {
    State& state = *state_;
    OwnedFrame decoded = state.decoder->receive();
    if (!decoded && state.ended && !state.last_time)
        throw Error("cannot read {}: no frame of its video decodes", state.needs.name);
    if (!decoded && state.ended)
        report_damaged_packets(state.needs.name, state.decoder->bad_packets());
    if (!decoded)
        return std::nullopt;

    FrameProperties properties = state.next;
    if (decoded->best_effort_timestamp != AV_NOPTS_VALUE)
        properties.time = Time(decoded->best_effort_timestamp);
    else if (state.last_time)
        properties.time = *state.last_time + properties.duration;
    if (state.last_time && properties.time <= *state.last_time)
        properties.time = *state.last_time + properties.duration / 2; // Catches up within a few frames.
    state.last_time = properties.time;
    state.next.after_break = false;
    state.fruitless_since.reset();
    return state.importer.import(std::move(decoded), properties);
}

} // namespace pixelmill
