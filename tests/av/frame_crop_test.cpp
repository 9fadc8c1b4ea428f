#include "av/input/frame_import.hpp"
#include "tests/support/test.hpp"

namespace pixelmill::test {

TEST_CASE("the left and top crop that libav leaves on a hardware frame is applied") {
    // As such a frame is after its download: only the right and bottom have been taken off its size.
    OwnedFrame decoded = make_frame();
    decoded->format = AV_PIX_FMT_NV12;
    decoded->width = 64;
    decoded->height = 32;
    REQUIRE(av_frame_get_buffer(decoded.get(), 0) == 0);
    decoded->crop_left = 6;
    decoded->crop_top = 4;
    const std::uint8_t* luma = decoded->data[0] + 4 * decoded->linesize[0] + 6;
    const std::uint8_t* chroma = decoded->data[1] + 2 * decoded->linesize[1] + 6;

    const Frame frame =
        FrameImporter({.codec = make_codec_parameters()}, "in").import(std::move(decoded), {});
    CHECK(frame.format.size == Size{58, 28});
    CHECK(frame.planes[0].data == luma);
    CHECK(frame.planes[1].data == chroma);
}

} // namespace pixelmill::test
