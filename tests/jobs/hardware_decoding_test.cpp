#include "tests/jobs/shell_fixture.hpp"

namespace pixelmill::test {

TEST_CASE_METHOD(ShellFixture, "where a video engine cannot go on, software does, and no frame is lost") {
    if (attempt("for kind in cuda vaapi; do ff -init_hw_device $kind $video -frames:v 1 -f null - && exit; "
                "done; exit 1")
            .status != 0)
        return skip("this machine has neither NVDEC nor VAAPI");
    // No card decodes H.264 of 10 bits in 4:4:4.
    shell("ff $video $x264 -g 20 a.ts; ff $video $x264 -pix_fmt yuv444p10le -output_ts_offset 2.08 b.ts; "
          "cat a.ts b.ts > in.ts");
    shell("for decoder in hardware software; do "
          "pixelmill run in.ts -o $decoder.mkv --codec ffv1 --decoder $decoder; done");
    CHECK(times("hardware.mkv").size() == 100);
    CHECK(frames("hardware.mkv") == frames("software.mkv"));
}

} // namespace pixelmill::test
