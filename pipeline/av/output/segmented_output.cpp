#include "av/output/segmented_output.hpp"

#include "av/input/side_track_feeder.hpp"
#include "av/output/container.hpp"
#include "av/output/encoding_sink.hpp"
#include "av/output/output_muxer.hpp"
#include "av/output/segment_file.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

const AVOutputFormat& joinable_container(const OutputOptions& options) {
    const AVOutputFormat& container = container_of(options);
    if (container.flags & AVFMT_NOFILE || one_of(container.name, {"gif", "apng", "avif"}))
        throw NotCuttable("{} cannot be joined", container.name);
    return container;
}

/// The encoders whose streams start afresh at a keyframe, and which may run many times at once.
bool can_be_joined(const Encoding& encoding) {
    const AVCodec& codec = *encoding.codec;
    if (encoding.options.contains("flags") && encoding.options.at("flags").find("pass") != std::string::npos)
        return false;
    return one_of(codec.name, {"libx264", "libx264rgb", "libx265", "libvpx", "libvpx-vp9", "libsvtav1",
                               "libaom-av1", "ffv1"}) ||
           (codec_is(codec.id, AV_CODEC_PROP_INTRA_ONLY) && !codec.wrapper_name);
}

/// The codec's global headers, which the file stores once for all its segments.
std::string headers_of(const Track& video) {
    return std::string(extradata_of(*video.codec));
}

class SegmentSink final : public EncodingSink {
public:
    SegmentSink(const std::shared_ptr<OutputEncoding>& encoding, std::string headers,
                const std::filesystem::path& file, std::size_t frames, int threads)
        : EncodingSink(encoding, threads, frames), headers_(std::move(headers)),
          file_(file, encoding->name()) {}

private:
    void start(const Track& video) override {
        if (headers_of(video) != headers_)
            throw NotCuttable("the encoder's headers differ from one segment to the next");
    }

    void take(Packets packets) override {
        for (const OwnedPacket& packet : packets)
            file_.write(*packet);
    }

    void complete() override { file_.commit(); }

    const std::string headers_;
    SegmentFileWriter file_;
};

} // namespace

struct SegmentedOutput::State {
    const OutputOptions options;
    const SourceInfo source;
    const AVOutputFormat& container = joinable_container(options);
    const std::shared_ptr<OutputEncoding> encoding =
        std::make_shared<OutputEncoding>(options, container, source);
    std::optional<Track> video;
    std::optional<OutputMuxer> muxer;
};

SegmentedOutput::SegmentedOutput(const OutputOptions& options, const SourceInfo& source)
    : state_(new State{.options = with_shorthands_expanded(options), .source = source}) {}

SegmentedOutput::~SegmentedOutput() = default;

VideoFormat SegmentedOutput::accept(const VideoFormat& offered) {
    VideoFormat format = state_->encoding->accept(offered);
    if (!state_->video) {
        if (const Encoding encoding = state_->encoding->encoding(); !can_be_joined(encoding))
            throw NotCuttable("what {} encodes cannot be joined", encoding.codec->name);
        state_->video = state_->encoding->open_encoder(1).track();
    }
    return format;
}

std::string SegmentedOutput::signature() const {
    return fmt::format("{} {} {}", state_->encoding->encoding().codec->name, avcodec_version() >> 16,
                       headers_of(state_->video.value()));
}

std::unique_ptr<Sink> SegmentedOutput::open_segment(const std::filesystem::path& file, std::size_t frames,
                                                    int threads) const {
    return std::make_unique<SegmentSink>(state_->encoding, headers_of(state_->video.value()), file, frames,
                                         threads);
}

bool SegmentedOutput::is_whole(const std::filesystem::path& file) {
    try {
        for (SegmentFileReader reader(file); reader.read();) {
        }
        return true;
    } catch (const Error&) {
        return false;
    }
}

void SegmentedOutput::require_place() const {
    require_replaceable(state_->options.location, state_->source, state_->options.overwrite);
}

void SegmentedOutput::prepare_join() {
    state_->muxer.emplace(state_->options, state_->source);
}

bool SegmentedOutput::join(const std::vector<std::filesystem::path>& segments, InputOptions input,
                           const std::stop_token& stop) {
    OutputMuxer& muxer = state_->muxer.value();
    const Track& video = state_->video.value();
    muxer.start(video);
    SideTrackFeeder side_tracks(
        std::move(input), state_->source, [&](const PacketPtr& packet) { muxer.write_packet(*packet); },
        stop);
    for (const std::filesystem::path& segment : segments) {
        SegmentFileReader reader(segment);
        while (OwnedPacket packet = stop.stop_requested() ? nullptr : reader.read()) {
            packet->time_base = video.time_base;
            side_tracks.carry_past(to_time(packet->dts, video.time_base));
            muxer.write_video({std::move(packet)});
        }
    }
    side_tracks.carry_past(Time::max());
    if (const auto& cause = side_tracks.broke_off())
        throw Error("{}", *cause);
    if (stop.stop_requested())
        return false;
    muxer.finish();
    return true;
}

} // namespace pixelmill
