#include "av/input/input_address.hpp"

#include "av/location.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

extern "C" {
#include <libavutil/avstring.h>
#include <libavutil/parseutils.h>
}

#include <fcntl.h>
#include <linux/videodev2.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <fstream>

namespace pixelmill {
namespace {

constexpr std::string_view pattern_prefix = "test:";

Tags pattern_settings(const InputOptions& input) {
    const Time wanted = input.start.value_or(Time{}) + input.duration.value_or(std::chrono::seconds(10));
    Tags settings{{"size", "1280x720"},
                  {"rate", "30"},
                  {"duration", std::to_string(to_seconds(wanted) + (input.duration ? 1 : 0))}};
    const auto set = [&](const std::string& key, std::string_view value) {
        if (!settings.contains(key))
            throw UsageError("test: has no option '{}'; it has size, rate and duration", key);
        settings[key] = value;
    };
    for (const auto& [key, value] : input.options)
        set(key, value);

    std::string inline_options = input.location.substr(pattern_prefix.size());
    std::ranges::replace_if(
        inline_options, [](char c) { return c == ':' || c == ',' || c == '&'; }, ' ');
    std::string_view rest = inline_options;
    for (std::string_view word; !(word = take_word(rest)).empty();) {
        const std::size_t equals = word.find('=');
        set(equals == std::string_view::npos ? "size" : std::string(word.substr(0, equals)),
            word.substr(equals + 1));
    }
    return settings;
}

/// Only parsed numbers go into the graph's text.
InputAddress pattern_address(const InputOptions& input) {
    Tags settings = pattern_settings(input);
    Size size;
    if (av_parse_video_size(&size.width, &size.height, settings["size"].c_str()) < 0 ||
        std::max(size.width, size.height) > max_frame_side)
        throw UsageError("test: size must be like 1280x720, at most {} a side, not '{}'", max_frame_side,
                         settings["size"]);
    AVRational rate{};
    if (av_parse_video_rate(&rate, settings["rate"].c_str()) < 0)
        throw UsageError("test: rate must be like 25 or 30000/1001, not '{}'", settings["rate"]);
    const bool endless = settings["duration"] == "inf";
    const double seconds = parse_number(settings["duration"]).value_or(0);
    if (!endless && (seconds <= 0 || seconds > 1e9))
        throw UsageError("test: duration must be seconds or 'inf', not '{}'", settings["duration"]);

    const bool odd = size.width % 2 != 0 || size.height % 2 != 0;
    return {.kind = InputAddress::Kind::pattern,
            .url = fmt::format(
                "testsrc2=s={}x{}:r={}/{}:d={:.6f},format={},setparams=range=tv:colorspace=smpte170m",
                size.width, size.height, rate.num, rate.den, endless ? -1e-6 : seconds,
                odd ? "yuv444p" : "yuv420p"),
            .name = input.location,
            .format = "lavfi",
            .duration = endless ? std::nullopt : std::optional(from_seconds(seconds))};
}

void address_url(InputAddress& address, const Url& url) {
    const std::string& scheme = url.scheme();
    address.kind = InputAddress::Kind::url;
    address.url = url.with_secrets();
    address.name = url.shown();
    address.live = scheme.starts_with("rt") || one_of(scheme, {"srt", "udp", "rist"});
    if (scheme.starts_with("rtsp"))
        address.defaults["rtsp_transport"] = "tcp";
}

void address_path(InputAddress& address, const std::string& location) {
    const bool standard = location == "-";
    address.file = standard ? "/dev/stdin" : location;
    if (standard)
        address.name = "standard input";
    address.url = "file:" + address.file.string();

    std::error_code absent;
    const auto status = std::filesystem::status(address.file, absent);
    if (is_directory(status))
        throw Error("cannot read {}: it is a folder", address.name);
    const auto numbered = NumberedName::parse(location);
    if (is_mistyped_url(location) && !(numbered && has_existing_folder(location)))
        refuse_mistyped_url();
    if (!exists(status) && numbered) {
        address.url = "file:" + numbered->pattern();
        address.defaults["pattern_type"] = "sequence";
        address.defaults["start_number_range"] = "10000";
    } else if (is_fifo(status) || (standard && !is_regular_file(status))) {
        address.kind = InputAddress::Kind::pipe;
        address.url = location;
    } else {
        if (absent && !address.options.contains("pattern_type"))
            throw Error("cannot read {}: {}", address.name, absent.message());
        address.defaults["pattern_type"] = "none";
    }
}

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

InputAddress input_address(const InputOptions& options) {
    const std::string& location = options.location;
    std::error_code absent;
    if (location.starts_with(pattern_prefix) && !std::filesystem::exists(location, absent))
        return pattern_address(options);

    InputAddress address{.url = location,
                         .name = shown_location(location),
                         .format = options.format,
                         .options = options.options};
    const AVInputFormat* format = input_format_named(options.format);
    if (const std::optional<Url> url = Url::parse(location)) {
        address_url(address, *url);
    } else if (is_video_device(location)) {
        address.kind = InputAddress::Kind::camera;
        address.format = format ? options.format : "v4l2";
        address.live = true;
    } else if (format && format->priv_class && AV_IS_INPUT_DEVICE(format->priv_class->category)) {
        address.kind = options.format == "lavfi" ? InputAddress::Kind::pattern : InputAddress::Kind::camera;
        address.live = address.kind == InputAddress::Kind::camera;
    } else {
        address_path(address, location);
    }
    if (options.self_contained) {
        address.defaults["format_whitelist"] = self_contained_formats();
        address.defaults["protocol_whitelist"] = "file";
    }
    return address;
}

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
    // Cameras' thumbnails and proxies, and audio, begin like videos and pictures.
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

void read_v4l2_colour(const std::string& device, AVCodecParameters& codec) {
    const v4l2_pix_format format = capture_format(device);
    codec.color_space = capture_matrix(format);
    if (format.quantization == V4L2_QUANTIZATION_FULL_RANGE ||
        (format.quantization == V4L2_QUANTIZATION_DEFAULT && format.colorspace == V4L2_COLORSPACE_JPEG))
        codec.color_range = AVCOL_RANGE_JPEG;
}

} // namespace pixelmill
