#include "av/output/output.hpp"

#include "av/frames_pipe.hpp"
#include "av/location.hpp"
#include "av/output/container.hpp"
#include "av/output/encoding_sink.hpp"
#include "av/output/output_muxer.hpp"
#include "av/output/pictures.hpp"
#include "av/protocol_options.hpp"
#include "pictures/picture_info.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

namespace pixelmill {
namespace {

class NullSink final : public Sink {
public:
    [[nodiscard]] VideoFormat accept(const VideoFormat& offered) override { return offered; }
    [[nodiscard]] bool takes_any_strides() const override { return true; }
    void write(const Frame& /*frame*/) override {}
};

class VideoSink final : public EncodingSink {
public:
    VideoSink(const OutputOptions& options, const AVOutputFormat& container, const SourceInfo& source)
        : EncodingSink(std::make_shared<OutputEncoding>(options, container, source,
                                                        one_of(container.name, {"gif", "apng"})),
                       options.encoder_threads),
          muxer_(options, source) {}

    void write_packet(const PacketPtr& packet) override { muxer_.write_packet(*packet); }

private:
    void start(const Track& video) override { muxer_.start(video); }
    void complete() override { muxer_.finish(); }

    void take(Packets packets) override {
        for (OwnedPacket& packet : packets)
            muxer_.write_video({std::move(packet)});
    }

    OutputMuxer muxer_;
};

void warn_of_unread_parts(const SourceInfo& source) {
    if (source.picture && !source.picture->left_out.empty())
        spdlog::warn("{}: leaving out {}", source.name, fmt::join(source.picture->left_out, "; "));
}

} // namespace

std::unique_ptr<Sink> open_output(const OutputOptions& options, const SourceInfo& source) {
    if (options.location == "null")
        return std::make_unique<NullSink>();
    if (is_mistyped_url(options.location) && !has_existing_folder(options.location))
        refuse_mistyped_url();
    OutputOptions resolved = with_shorthands_expanded(options);
    if (!url_scheme(options.location).empty())
        resolved.tls_options = take_tls_options(resolved.encoder_options);
    if (options.format == "frames")
        return open_frames_output(resolved, source);
    const AVOutputFormat& container = container_of(resolved);
    warn_of_unread_parts(source);
    if (auto pictures = open_pictures(resolved, container, source))
        return pictures;
    if (one_of(container.name, {"avif"}))
        resolved = with_quality_for_av1(resolved);
    return std::make_unique<VideoSink>(resolved, container, source);
}

std::optional<std::filesystem::path> output_file(const OutputOptions& options) {
    if (options.location == "null" || options.format == "frames" || !url_scheme(options.location).empty() ||
        is_stream_location(options.location))
        return std::nullopt;
    const AVOutputFormat& container = container_of(with_shorthands_expanded(options));
    const bool numbered = !options.literal && NumberedName::parse(options.location);
    if (holds_single_pictures(container) ? numbered : container.flags & AVFMT_NOFILE)
        return std::nullopt;
    return resolve_links(options.location);
}

bool is_picture_extension(const std::string& extension) {
    const AVOutputFormat* container = container_for_extension(extension);
    return container && holds_single_pictures(*container);
}

bool can_write_extension(const std::string& extension) {
    const AVOutputFormat* container = container_for_extension(extension);
    return extension == ".rgba" || (container && holds_pictures(*container));
}

} // namespace pixelmill
