#include "av/repacker.hpp"

#include "av/libav_log.hpp"
#include "av/pixel_layout.hpp"
#include "core/error.hpp"

extern "C" {
#include <libavutil/imgutils.h>
#include <libswscale/swscale.h>
}

#include <utility>

namespace pixelmill {

void Repacker::FreeScaler::operator()(SwsContext* scaler) const {
    sws_freeContext(scaler);
}

OwnedFrame Repacker::blank(const AVFrame& like, AVPixelFormat format) {
    // swscale and the encoders work on whole vectors and blocks, past the last column and row.
    constexpr int alignment = 64;
    const int width = FFALIGN(like.width + 16, alignment);
    const int height = like.height + 32;
    const int bytes =
        check(av_image_get_buffer_size(format, width, height, alignment), "cannot hold", "a frame");
    if (std::exchange(pool_bytes_, bytes) != bytes)
        pool_.reset(allocated(av_buffer_pool_init(bytes, av_buffer_allocz)));

    OwnedFrame frame = make_frame();
    check(av_frame_copy_props(frame.get(), &like), "cannot copy", "a frame");
    frame->opaque = nullptr;
    frame->format = format;
    frame->width = like.width;
    frame->height = like.height;
    frame->buf[0] = allocated(av_buffer_pool_get(pool_.get()));
    av_image_fill_arrays(frame->data, frame->linesize, frame->buf[0]->data, format, width, height, alignment);
    return frame;
}

OwnedFrame Repacker::repack(const AVFrame& from, AVPixelFormat format) {
    OwnedFrame to = blank(from, format);
    if (from.format == format) {
        check(av_frame_copy(to.get(), &from), "cannot copy", "a frame");
        return to;
    }

    const LibavErrors quiet;
    const auto source = static_cast<AVPixelFormat>(from.format);
    // swscale would change the range of a JPEG format.
    scaler_.reset(sws_getCachedContext(
        scaler_.release(), from.width, from.height, without_implied_range(source), from.width, from.height,
        without_implied_range(format), SWS_BICUBIC | SWS_ACCURATE_RND, nullptr, nullptr, nullptr));
    if (!scaler_)
        throw Error("cannot convert {} pixels to {}", av_get_pix_fmt_name(source),
                    av_get_pix_fmt_name(format));
    check(sws_scale(scaler_.get(), from.data, from.linesize, 0, from.height, to->data, to->linesize),
          "cannot convert", "a frame");
    return to;
}

} // namespace pixelmill
