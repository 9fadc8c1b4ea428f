#include "media/output/encoding_sink.hpp"

#include "core/error.hpp"
#include "media/location.hpp"

#include <spdlog/spdlog.h>

#include <cmath>

namespace pixelmill {
namespace {

VideoFormat in_square_pixels(VideoFormat format) {
    const double width = std::round(format.size.width * format.sample_aspect.value());
    format.size.width = static_cast<int>(std::clamp<double>(width, 1, max_frame_side));
    format.sample_aspect = {1, 1};
    return format;
}

} // namespace

EncodingSink::EncodingSink(OutputOptions options, const AVOutputFormat& container, const SourceInfo& source)
    : options_(std::move(options)),
      container_(container), encoder_options_{.output = without_credentials(options_.location),
                                              .frame_rate = source.frame_rate,
                                              .time_base = source.time_base,
                                              .threads = options_.encoder_threads} {
    if (!options_.codec.empty())
        Encoding::choose(options_.codec, options_.encoder_options, container);
}

VideoFormat EncodingSink::accept(const VideoFormat& offered) {
    const std::scoped_lock lock(mutex_);
    if (!encoding_) {
        const VideoFormat wanted = needs_square_pixels() ? in_square_pixels(offered) : offered;
        Encoding encoding = Encoding::choose(options_.codec, options_.encoder_options, container_, wanted);
        format_ = encoding.fit(wanted);
        if (format_.size != wanted.size && !options_.quiet)
            spdlog::info(
                "{}: {} needs an even size, so the last row and column are repeated: {}x{} becomes {}x{}",
                encoder_options_.output, encoding.codec->name, wanted.size.width, wanted.size.height,
                format_.size.width, format_.size.height);
        encoding_ = std::move(encoding);
    }
    VideoFormat format = format_;
    if (offered.field_order != format.field_order || offered.size.height != format.size.height)
        format.field_order = FieldOrder::progressive;
    return format;
}

void EncodingSink::write(const Frame& frame) {
    if (!encoder_)
        start(encoder_.emplace(encoding_.value(), format_, encoder_options_).track());
    take(encoder_->encode(frame));
}

void EncodingSink::finish() {
    if (!encoder_)
        throw Error("cannot write {}: there was no frame", encoder_options_.output);
    take(encoder_->drain());
    complete();
}

} // namespace pixelmill
