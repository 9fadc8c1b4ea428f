// Stands in for the kernel's V4L2 driver, under libav's real demuxer and muxer. Load it with LD_PRELOAD.
// It answers for every /dev/videoN, from the files in the folder that $V4L2_STAND_IN names:
//
//   videoN           "capture FOURCC WIDTH HEIGHT RATE COLORSPACE", or "output". Removing it unplugs the
//   device. videoN.frame     the bytes of every frame that is captured videoN.stalled   while it exists, no
//   frame is captured videoN.busy      while it exists, the format cannot be set videoN.written   what the
//   latest user of an output has written
//
// A camera's descriptor is a file in memory that holds its buffers, so mmap and munmap are the real ones.
#include <fcntl.h>
#include <linux/videodev2.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdarg>
#include <deque>
#include <fstream>
#include <map>
#include <memory>
#include <mutex>
#include <sstream>
#include <thread>

namespace {

using Clock = std::chrono::steady_clock;

int real_open(const char* path, int flags, mode_t mode) {
    return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags, mode));
}

int fail(int code) {
    errno = code;
    return -1;
}

class Device {
public:
    Device(std::string path, int flags) : path_(std::move(path)), blocking_(!(flags & O_NONBLOCK)) {
        std::string kind;
        std::string code = "YU12";
        std::ifstream(path_) >> kind >> code >> format_.width >> format_.height >> rate_ >>
            format_.colorspace;
        format_.pixelformat = v4l2_fourcc(code.at(0), code.at(1), code.at(2), code.at(3));
        format_.field = V4L2_FIELD_NONE;
        frame_ = (std::ostringstream() << std::ifstream(path_ + ".frame").rdbuf()).str();
        descriptor_ = kind == "capture"
                          ? memfd_create("v4l2", flags & O_CLOEXEC ? MFD_CLOEXEC : 0)
                          : real_open((path_ + ".written").c_str(), flags | O_CREAT | O_TRUNC, 0600);
    }

    [[nodiscard]] int descriptor() const { return descriptor_; }

    int control(unsigned request, void* argument) {
        if (!has(""))
            return fail(ENODEV);
        switch (request) {
        case VIDIOC_QUERYCAP:
            *static_cast<v4l2_capability*>(argument) = {.capabilities =
                                                            V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING};
            return 0;
        case VIDIOC_G_INPUT:
            *static_cast<int*>(argument) = 0;
            return 0;
        case VIDIOC_S_FMT:
            return has(".busy") ? fail(EBUSY) : get_format(*static_cast<v4l2_format*>(argument));
        case VIDIOC_G_FMT:
            return get_format(*static_cast<v4l2_format*>(argument));
        case VIDIOC_G_PARM:
            static_cast<v4l2_streamparm*>(argument)->parm.capture.timeperframe = {1, rate_};
            return 0;
        case VIDIOC_REQBUFS:
            static_cast<v4l2_requestbuffers*>(argument)->count = buffer_count;
            return ftruncate(descriptor_, offset_of(buffer_count));
        case VIDIOC_QUERYBUF:
            return describe(*static_cast<v4l2_buffer*>(argument));
        case VIDIOC_QBUF:
            return enqueue(*static_cast<v4l2_buffer*>(argument));
        case VIDIOC_DQBUF:
            return dequeue(*static_cast<v4l2_buffer*>(argument));
        case VIDIOC_ENUMINPUT:
        case VIDIOC_STREAMON:
        case VIDIOC_STREAMOFF:
            return 0;
        default:
            return fail(ENOTTY);
        }
    }

private:
    static constexpr unsigned buffer_count = 32; // As many as uvcvideo grants.

    [[nodiscard]] bool has(const char* suffix) const { return access((path_ + suffix).c_str(), F_OK) == 0; }

    [[nodiscard]] unsigned offset_of(unsigned index) const {
        const auto page = static_cast<unsigned>(getpagesize());
        return index * (frame_.size() / page + 1) * page;
    }

    /// Like a real driver, it answers a wish for another format with the one that it has.
    int get_format(v4l2_format& format) const {
        format.fmt.pix = format_;
        return 0;
    }

    int describe(v4l2_buffer& buffer) const {
        buffer.length = buffer.bytesused = frame_.size();
        buffer.m.offset = offset_of(buffer.index);
        return 0;
    }

    int enqueue(const v4l2_buffer& buffer) {
        const std::scoped_lock lock(mutex_);
        queued_.push_back(buffer.index);
        return 0;
    }

    int dequeue(v4l2_buffer& buffer) {
        while (has(".stalled") || Clock::now() < next_frame_) {
            if (!has(""))
                return fail(ENODEV);
            if (!blocking_)
                return fail(EAGAIN);
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
        }
        const auto now =
            std::chrono::duration_cast<std::chrono::microseconds>(Clock::now().time_since_epoch());
        next_frame_ = Clock::now() + std::chrono::microseconds(1'000'000 / rate_);

        const std::scoped_lock lock(mutex_);
        buffer.index = queued_.at(0);
        queued_.pop_front();
        buffer.timestamp = {now.count() / 1'000'000, now.count() % 1'000'000};
        describe(buffer);
        return pwrite(descriptor_, frame_.data(), frame_.size(), buffer.m.offset) < 0 ? -1 : 0;
    }

    const std::string path_;
    const bool blocking_;
    v4l2_pix_format format_{};
    unsigned rate_ = 1;
    std::string frame_;
    int descriptor_ = -1;
    Clock::time_point next_frame_;

    std::mutex mutex_; ///< Any thread may give a buffer back.
    std::deque<unsigned> queued_;
};

std::mutex devices_mutex;
std::map<int, std::shared_ptr<Device>> devices; ///< By descriptor.

std::shared_ptr<Device> device_of(int descriptor) {
    const std::scoped_lock lock(devices_mutex);
    const auto found = devices.find(descriptor);
    return found != devices.end() ? found->second : nullptr;
}

int open_device(std::string_view name, int flags) {
    const char* folder = std::getenv("V4L2_STAND_IN");
    const std::string path = std::string(folder ? folder : ".") + '/' + std::string(name);
    if (access(path.c_str(), F_OK) != 0)
        return -1;
    const auto device = std::make_shared<Device>(path, flags);
    const std::scoped_lock lock(devices_mutex);
    devices[device->descriptor()] = device;
    return device->descriptor();
}

} // namespace

// These take libc's names only in the object file, since its headers declare them in several ways.
extern "C" {

int stand_in_open(const char* path, int flags, ...) __asm__("open");
[[gnu::alias("open")]] int stand_in_open64(const char* path, int flags, ...) __asm__("open64");
int stand_in_fortified_open(const char* path, int flags) __asm__("__open_2");
[[gnu::alias("__open_2")]] int stand_in_fortified_open64(const char* path, int flags) __asm__("__open64_2");
int stand_in_ioctl(int descriptor, unsigned long request, ...) __asm__("ioctl");

int stand_in_open(const char* path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    const std::string_view name = path;
    return name.starts_with("/dev/video") ? open_device(name.substr(name.rfind('/') + 1), flags)
                                          : real_open(path, flags, mode);
}

int stand_in_fortified_open(const char* path, int flags) {
    return stand_in_open(path, flags);
}

int stand_in_ioctl(int descriptor, unsigned long request, ...) {
    va_list arguments;
    va_start(arguments, request);
    void* argument = va_arg(arguments, void*);
    va_end(arguments);
    if (const auto device = _IOC_TYPE(request) == 'V' ? device_of(descriptor) : nullptr)
        return device->control(request, argument);
    return static_cast<int>(syscall(SYS_ioctl, descriptor, request, argument));
}

} // extern "C"
