#include "av/input/v4l2.hpp"

#include "core/files.hpp"

#include <fcntl.h>
#include <linux/videodev2.h>
#include <sys/ioctl.h>

namespace pixelmill {
namespace {

/// All zero, which means the defaults, if the driver does not tell.
v4l2_pix_format capture_format(const std::string& device) {
    const Descriptor descriptor(open(device.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
    v4l2_format format{.type = V4L2_BUF_TYPE_VIDEO_CAPTURE};
    return ioctl(descriptor.get(), VIDIOC_G_FMT, &format) == 0 ? format.fmt.pix : v4l2_pix_format{};
}

AVColorSpace capture_matrix(const v4l2_pix_format& format) {
    const unsigned usual = V4L2_MAP_YCBCR_ENC_DEFAULT(format.colorspace);
    switch (format.ycbcr_enc != V4L2_YCBCR_ENC_DEFAULT ? format.ycbcr_enc : usual) {
    case V4L2_YCBCR_ENC_709:
    case V4L2_YCBCR_ENC_XV709:
        return AVCOL_SPC_BT709;
    case V4L2_YCBCR_ENC_BT2020:
    case V4L2_YCBCR_ENC_BT2020_CONST_LUM:
        return AVCOL_SPC_BT2020_NCL;
    default:
        return AVCOL_SPC_SMPTE170M;
    }
}

} // namespace

void read_v4l2_colour(const std::string& device, AVCodecParameters& codec) {
    const v4l2_pix_format format = capture_format(device);
    codec.color_space = capture_matrix(format);
    if (format.quantization == V4L2_QUANTIZATION_FULL_RANGE ||
        (format.quantization == V4L2_QUANTIZATION_DEFAULT && format.colorspace == V4L2_COLORSPACE_JPEG))
        codec.color_range = AVCOL_RANGE_JPEG;
}

} // namespace pixelmill
