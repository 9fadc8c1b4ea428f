// Preloaded in place of a V4L2 memory-to-memory H.264 encoder, such as the Raspberry Pi's, under libav's real
// h264_v4l2m2m. x264 does the encoding. As V4L2 has it, the parameter sets come once, in a buffer of their
// own, and a packet can be delivered only into a buffer that the program has given back.
//
// STAND_IN_DEVICES names a folder that libav searches instead of /dev. It holds a file `video-encoder`, to
// which each bit rate that is asked for is added as a line.
#include "library_function.hpp"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavutil/imgutils.h>
#include <libavutil/opt.h>
}

#include <dirent.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdarg>
#include <deque>
#include <fstream>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace {

class FakeEncoder {
public:
    explicit FakeEncoder(int descriptor) : descriptor_(descriptor) {}
    FakeEncoder(const FakeEncoder&) = delete;
    FakeEncoder& operator=(const FakeEncoder&) = delete;
    ~FakeEncoder() { avcodec_free_context(&x264_); }

    /// Returns 0, or an errno.
    int control(unsigned request, void* argument) {
        switch (request) {
        case VIDIOC_QUERYCAP:
            static_cast<v4l2_capability*>(argument)->capabilities = V4L2_CAP_VIDEO_M2M | V4L2_CAP_STREAMING;
            return 0;
        case VIDIOC_ENUM_FMT:
            return list_format(*static_cast<v4l2_fmtdesc*>(argument));
        case VIDIOC_TRY_FMT:
        case VIDIOC_S_FMT:
            return set_format(*static_cast<v4l2_format*>(argument));
        case VIDIOC_S_EXT_CTRLS:
            set_control(*static_cast<v4l2_ext_controls*>(argument)->controls);
            return 0;
        case VIDIOC_REQBUFS: {
            auto& count = static_cast<v4l2_requestbuffers*>(argument)->count;
            count = std::min(count, buffers_each_way);
            return ftruncate(descriptor_, off_t{2} * buffers_each_way * buffer_bytes) == 0 ? 0 : errno;
        }
        case VIDIOC_QUERYBUF: {
            auto& buffer = *static_cast<v4l2_buffer*>(argument);
            buffer.length = buffer_bytes;
            buffer.m.offset = offset_of(buffer);
            return 0;
        }
        case VIDIOC_QBUF:
            return enqueue(*static_cast<v4l2_buffer*>(argument));
        case VIDIOC_DQBUF:
            return dequeue(*static_cast<v4l2_buffer*>(argument));
        case VIDIOC_ENCODER_CMD:
            coded_.emplace_back(); // An empty buffer ends the stream.
            return 0;
        default:
            return 0;
        }
    }

    [[nodiscard]] short ready_for(short events) const {
        const int ready =
            (coded_.empty() || empty_buffers_.empty() ? 0 : POLLIN) | (read_frames_.empty() ? 0 : POLLOUT);
        return static_cast<short>(ready & events);
    }

private:
    struct Coded {
        std::string bytes;
        timeval time{};
        bool keyframe = false;
    };

    static constexpr unsigned buffers_each_way = 4;
    static constexpr unsigned buffer_bytes = 1 << 20;

    static unsigned offset_of(const v4l2_buffer& buffer) {
        return (buffer.index + (V4L2_TYPE_IS_OUTPUT(buffer.type) ? buffers_each_way : 0)) * buffer_bytes;
    }

    static unsigned format_of(unsigned type) {
        return V4L2_TYPE_IS_OUTPUT(type) ? V4L2_PIX_FMT_YUV420 : V4L2_PIX_FMT_H264;
    }

    static int list_format(v4l2_fmtdesc& entry) {
        entry.pixelformat = format_of(entry.type);
        return entry.index == 0 ? 0 : EINVAL;
    }

    int set_format(v4l2_format& format) {
        if (format.fmt.pix.pixelformat != format_of(format.type))
            return EINVAL;
        if (!V4L2_TYPE_IS_OUTPUT(format.type))
            return 0;
        x264_->width = static_cast<int>(format.fmt.pix.width);
        x264_->height = static_cast<int>(format.fmt.pix.height);
        return 0;
    }

    void set_control(const v4l2_ext_control& control) {
        force_keyframe_ |= control.id == V4L2_CID_MPEG_VIDEO_FORCE_KEY_FRAME;
        if (control.id == V4L2_CID_MPEG_VIDEO_GOP_SIZE)
            x264_->gop_size = control.value;
        if (const char* folder = std::getenv("STAND_IN_DEVICES");
            folder && control.id == V4L2_CID_MPEG_VIDEO_BITRATE)
            std::ofstream(std::string(folder) + "/video-encoder", std::ios::app) << control.value << '\n';
    }

    bool start() {
        x264_->pix_fmt = AV_PIX_FMT_YUV420P;
        x264_->time_base = {1, 25};
        x264_->thread_count = 1;
        x264_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
        av_opt_set_from_string(x264_->priv_data, "preset=ultrafast:tune=zerolatency:qp=18:forced-idr=1",
                               nullptr, "=", ":");
        if (avcodec_open2(x264_, nullptr, nullptr) < 0)
            return false;
        coded_.push_back({{x264_->extradata, x264_->extradata + x264_->extradata_size}});
        return true;
    }

    int enqueue(const v4l2_buffer& buffer) {
        if (!V4L2_TYPE_IS_OUTPUT(buffer.type)) {
            empty_buffers_.push_back(buffer.index);
            return 0;
        }
        std::vector<std::uint8_t> pixels(buffer.bytesused);
        if (pread(descriptor_, pixels.data(), pixels.size(), offset_of(buffer)) < 0 ||
            !(avcodec_is_open(x264_) || start()))
            return EIO;
        AVFrame* frame = av_frame_alloc();
        frame->format = x264_->pix_fmt;
        frame->width = x264_->width;
        frame->height = x264_->height;
        frame->pts = frames_++;
        frame->pict_type = std::exchange(force_keyframe_, false) ? AV_PICTURE_TYPE_I : AV_PICTURE_TYPE_NONE;
        av_image_fill_arrays(frame->data, frame->linesize, pixels.data(), x264_->pix_fmt, frame->width,
                             frame->height, 1);
        AVPacket* packet = av_packet_alloc();
        if (avcodec_send_frame(x264_, frame) >= 0 && avcodec_receive_packet(x264_, packet) >= 0)
            coded_.push_back({{packet->data, packet->data + packet->size},
                              buffer.timestamp,
                              (packet->flags & AV_PKT_FLAG_KEY) != 0});
        av_packet_free(&packet);
        av_frame_free(&frame);
        read_frames_.push_back(buffer.index);
        return 0;
    }

    int dequeue(v4l2_buffer& buffer) {
        const bool output = V4L2_TYPE_IS_OUTPUT(buffer.type);
        if (!ready_for(output ? POLLOUT : POLLIN))
            return EAGAIN;
        std::deque<unsigned>& indices = output ? read_frames_ : empty_buffers_;
        buffer.index = indices.front();
        indices.pop_front();
        if (output)
            return 0;
        const Coded coded = coded_.front();
        coded_.pop_front();
        buffer.bytesused = coded.bytes.size();
        buffer.timestamp = coded.time;
        buffer.flags = coded.keyframe ? V4L2_BUF_FLAG_KEYFRAME : 0;
        return pwrite(descriptor_, coded.bytes.data(), coded.bytes.size(), offset_of(buffer)) < 0 ? EIO : 0;
    }

    const int descriptor_; ///< Of a file in memory, which libav maps as the driver's buffers.
    AVCodecContext* x264_ = avcodec_alloc_context3(avcodec_find_encoder_by_name("libx264"));
    std::int64_t frames_ = 0;
    bool force_keyframe_ = false;
    std::deque<Coded> coded_;
    std::deque<unsigned> empty_buffers_;
    std::deque<unsigned> read_frames_;
};

/// By their descriptors. Other libraries call these functions before and after the life of ordinary globals.
struct OpenEncoders {
    std::recursive_mutex mutex;
    std::map<int, FakeEncoder> all;
};

OpenEncoders& open_encoders() {
    static auto& encoders = *new OpenEncoders;
    return encoders;
}

/// Calls `work` with the encoder behind a descriptor. Returns false if it is another kind of file.
template <typename Work>
bool with_encoder(int descriptor, const Work& work) {
    const std::scoped_lock lock(open_encoders().mutex);
    const auto found = open_encoders().all.find(descriptor);
    if (found == open_encoders().all.end())
        return false;
    work(found->second);
    return true;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved names.
DIR* opendir(const char* path) {
    const char* devices = std::getenv("STAND_IN_DEVICES");
    return LIBRARY_FUNCTION(opendir)(devices && std::string_view(path) == "/dev" ? devices : path);
}

int open64(const char* path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = va_arg(arguments, mode_t);
    va_end(arguments);
    if (std::string_view(path) != "/dev/video-encoder")
        return LIBRARY_FUNCTION(open64)(path, flags, mode);
    const int descriptor = memfd_create("encoder", MFD_CLOEXEC);
    const std::scoped_lock lock(open_encoders().mutex);
    open_encoders().all.try_emplace(descriptor, descriptor);
    return descriptor;
}

int close(int descriptor) {
    with_encoder(descriptor, [&](FakeEncoder&) { open_encoders().all.erase(descriptor); });
    return LIBRARY_FUNCTION(close)(descriptor);
}

int ioctl(int descriptor, unsigned long request, ...) noexcept {
    va_list arguments;
    va_start(arguments, request);
    void* argument = va_arg(arguments, void*);
    va_end(arguments);
    int failure = 0;
    if (!with_encoder(descriptor,
                      [&](FakeEncoder& encoder) { failure = encoder.control(request, argument); }))
        return LIBRARY_FUNCTION(ioctl)(descriptor, request, argument);
    errno = failure;
    return failure ? -1 : 0;
}

int poll(pollfd* files, nfds_t count, int timeout) {
    if (count != 1 || !with_encoder(files->fd, [&](FakeEncoder& encoder) {
            files->revents = encoder.ready_for(files->events);
        }))
        return LIBRARY_FUNCTION(poll)(files, count, timeout);
    // Nothing happens while the caller waits, so a real driver would make it wait for ever.
    errno = EDEADLK;
    return files->revents ? 1 : -1;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
