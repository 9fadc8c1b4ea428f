#include "media/output.hpp"

#include "media/frames_pipe.hpp"
#include "media/output/container.hpp"
#include "media/output/encoding_sink.hpp"
#include "media/output/film_writer.hpp"
#include "media/output/pictures.hpp"

namespace pixelmill {
namespace {

class NullSink final : public Sink {
public:
    [[nodiscard]] VideoFormat accept(const VideoFormat& offered) override { return offered; }
    void write(const Frame& /*frame*/) override {}
};

class Film final : public EncodingSink {
public:
    Film(const OutputOptions& options, const AVOutputFormat& container, const SourceInfo& source)
        : EncodingSink(options, container, source), gif_(container.video_codec == AV_CODEC_ID_GIF),
          writer_(options, container, source) {}

    void carry(const PacketPtr& packet) override { writer_.carry(*packet); }

private:
    [[nodiscard]] bool needs_square_pixels() const override { return gif_; }
    void start(const Track& video) override { writer_.start(video); }
    void take(Packets packets) override { writer_.write(std::move(packets)); }
    void complete() override { writer_.finish(); }

    const bool gif_;
    FilmWriter writer_;
};

OutputOptions resolved(OutputOptions options) {
    if (options.format == "rgba" || (options.format.empty() && options.location.ends_with(".rgba"))) {
        options.format = options.codec = "rawvideo";
        options.encoder_options["pix_fmt"] = "rgba";
    }
    return options;
}

} // namespace

std::unique_ptr<Sink> open_output(const OutputOptions& given, const SourceInfo& source) {
    if (given.location == "null")
        return std::make_unique<NullSink>();
    if (given.format == "frames")
        return open_frames_output(given, source);
    const OutputOptions options = resolved(given);
    const AVOutputFormat& container = find_container(
        options.format, options.location, is_stream_location(options.location) ? "matroska" : nullptr);
    if (one_of(container.name, {"image2"}))
        return open_pictures(options, source);
    return std::make_unique<Film>(options, container, source);
}

} // namespace pixelmill
