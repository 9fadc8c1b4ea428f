#include "av/input/decoder_memory.hpp"

#include "av/hardware/hardware.hpp"
#include "av/output/frame_export.hpp"
#include "av/pixel_layout.hpp"

extern "C" {
#include <libavutil/hwcontext.h>
}

#include <cstring>

namespace pixelmill {
namespace {

/// Only its address matters.
char pooled_mark = 0;

/// A block of another pool, for as long as one decoder uses it.
struct BorrowedBlock final : Block {
    BorrowedBlock(FramePool& pool, std::size_t bytes)
        : frame(pool.make({.size = {static_cast<int>(bytes / row + 1), row}, .pixels = pixels::grey8})) {}
    std::uint8_t* data() override { return frame.planes[0].data; }

    static constexpr int row = 4096;
    Frame frame;
    std::shared_ptr<void> registration; ///< Ends before the block goes back.
};

/// Gives `frame` the planes of a frame from a pool of BorrowedBlock. Its memory points to the inner block,
/// which the device knows, and keeps the outer one alive.
void attach_borrowed(Frame pooled, AVFrame& frame) {
    pooled.memory = {pooled.memory, static_cast<BorrowedBlock&>(*pooled.memory).frame.memory.get()};
    share_planes(pooled, frame, 0);
}

} // namespace

DecoderMemory::DecoderMemory(FramePool pool)
    : decoded_([pool](std::size_t bytes) mutable {
          auto block = std::make_unique<BorrowedBlock>(pool, bytes);
          // Where a stream is damaged, decoders show what was there before: it must not be another stream's
          // picture.
          std::memset(block->data(), 0, bytes);
          return block;
      }),
      downloaded_([pool](std::size_t bytes) mutable {
          auto block = std::make_unique<BorrowedBlock>(pool, bytes);
          block->registration = register_for_downloads(block->data(), bytes);
          return block;
      }) {}

bool DecoderMemory::provide(AVFrame& frame, AVCodecContext& decoder) {
    const auto layout = layout_of(static_cast<AVPixelFormat>(frame.format));
    if (!layout)
        return false;
    Size padded{frame.width, frame.height};
    std::array<int, AV_NUM_DATA_POINTERS> row_alignments{};
    avcodec_align_dimensions2(&decoder, &padded.width, &padded.height, row_alignments.data());
    padded.width = FFALIGN(padded.width, row_alignments[0] << layout->chroma_shift_x);
    attach_borrowed(decoded_.make({.size = padded, .pixels = *layout}), frame);
    return true;
}

void DecoderMemory::mark(AVFrame& frame) {
    if (layout_of(static_cast<AVPixelFormat>(frame.format)))
        frame.opaque = &pooled_mark;
}

OwnedFrame DecoderMemory::download(const AVFrame& frame) {
    OwnedFrame copy = make_frame();
    const AVPixelFormat format = reinterpret_cast<AVHWFramesContext*>(frame.hw_frames_ctx->data)->sw_format;
    copy->format = format;
    copy->width = frame.width;
    copy->height = frame.height;
    const auto layout = layout_of(format);
    if (!layout)
        return nullptr;
    attach_borrowed(
        downloaded_.make({.size = {FFALIGN(frame.width, 2), FFALIGN(frame.height, 2)}, .pixels = *layout}),
        *copy);
    if (av_hwframe_transfer_data(copy.get(), &frame, 0) < 0 || av_frame_copy_props(copy.get(), &frame) < 0)
        return nullptr;
    mark(*copy);
    return copy;
}

std::shared_ptr<FrameMemory> DecoderMemory::behind(const AVFrame& frame) {
    return frame.opaque == &pooled_mark ? exported_memory(frame) : nullptr;
}

} // namespace pixelmill
