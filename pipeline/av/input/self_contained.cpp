#include "av/input/self_contained.hpp"

#include "av/input/input.hpp"

extern "C" {
#include <libavutil/avstring.h>
}

#include <array>
#include <fstream>

namespace pixelmill {

const char* self_contained_formats() {
    return "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,nut,mxf,dv,rm,wtv,dhav,gif,apng,ivf,obu,av1,h264,"
           "hevc,m4v,mpegvideo,mjpeg,yuv4mpegpipe,rawvideo,image2,jpeg_pipe,png_pipe,bmp_pipe,tiff_pipe,"
           "webp_pipe,gif_pipe,ppm_pipe,pgm_pipe,pbm_pipe,pam_pipe,exr_pipe,dpx_pipe,j2k_pipe,jpegxl_pipe,"
           "qoi_pipe";
}

bool is_self_contained(const AVInputFormat& format) {
    return av_match_list(format.name, self_contained_formats(), ',') > 0;
}

bool looks_like_media(const std::string& path) {
    if (av_match_ext(path.c_str(),
                     "mp4,m4v,mov,mkv,webm,avi,ts,mts,m2ts,mpg,mpeg,vob,flv,wmv,ogv,mxf,3gp,nut,y4m,"
                     "h264,hevc,gif,jpg,jpeg,png,bmp,tif,tiff,webp,heic,heif,hif,avif,exr"))
        return true;
    // Cameras' thumbnails and proxies, and sound, begin like videos and pictures.
    if (av_match_ext(path.c_str(), "thm,lrv,lrf,m4a,m4b,mka,ogg,oga,opus,wma,sub,part,crdownload,tmp"))
        return false;

    constexpr int sample_bytes = 4096;
    std::array<char, sample_bytes + AVPROBE_PADDING_SIZE> start{};
    std::ifstream file(path, std::ios::binary);
    const AVProbeData probe{.filename = "",
                            .buf = reinterpret_cast<unsigned char*>(start.data()),
                            .buf_size = static_cast<int>(file.read(start.data(), sample_bytes).gcount())};
    int score = AVPROBE_SCORE_RETRY;
    const AVInputFormat* format = av_probe_input_format2(&probe, 1, &score);
    return format && is_self_contained(*format);
}

} // namespace pixelmill
