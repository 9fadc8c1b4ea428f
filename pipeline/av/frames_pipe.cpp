#include "av/frames_pipe.hpp"

#include "av/container_info.hpp"
#include "av/input/pipe_reader.hpp"
#include "av/libav_log.hpp"
#include "av/output/destination.hpp"
#include "av/url.hpp"
#include "av/url_access.hpp"
#include "av/wire_format.hpp"
#include "core/error.hpp"
#include "core/frame_pool.hpp"

extern "C" {
#include <libavutil/parseutils.h>
}

namespace pixelmill {
namespace {

std::string only_option(const Tags& options, const std::string& key, const std::string& otherwise) {
    for (const auto& option : options)
        if (option.first != key)
            throw UsageError("the frames format has no option '{}' here; it has {}", option.first, key);
    return options.empty() ? otherwise : options.at(key);
}

SourceInfo frames_info(const InputOptions& options) {
    AVRational rate{};
    if (av_parse_video_rate(&rate, only_option(options.options, "rate", "30").c_str()) < 0)
        throw UsageError("rate must be like 25 or 30000/1001");
    const bool standard = options.location == "-";
    const auto container_info = std::make_shared<ContainerInfo>();
    container_info->video.codec = make_codec_parameters();
    container_info->file = standard ? "/dev/stdin" : options.location;
    return {.name = standard ? "standard input" : shown_location(options.location),
            .frame_rate = to_rational(rate),
            .time_base = {1, 90'000},
            .container_info = container_info};
}

class FramesInput final : public Source {
public:
    explicit FramesInput(const InputOptions& options)
        : info_(frames_info(options)), pipe_(options.location, interrupt_),
          start_(options.start.value_or(Time{})),
          end_(options.duration ? start_ + *options.duration : Time::max()) {}

    [[nodiscard]] const SourceInfo& info() const override { return info_; }
    [[nodiscard]] std::optional<std::string> broke_off() const override { return failure_; }

    std::optional<Item> read(const std::stop_token& stop) override {
        interrupt_.stop = stop;
        try {
            while (auto frame = next_frame()) {
                if (frame->properties.time - *first_ >= end_)
                    break;
                if (frame->properties.time - *first_ >= start_)
                    return std::move(*frame);
            }
        } catch (const Error& error) {
            failure_ = fmt::format("{} breaks off after {} frames: {}", info_.name, count_, error.what());
        }
        if (stop.stop_requested())
            failure_.reset();
        else if (count_ == 0)
            throw Error("{}", failure_.value_or(info_.name + " holds no frames"));
        return std::nullopt;
    }

private:
    std::optional<Frame> next_frame() {
        wire::Header header;
        if (avio_read(pipe_.io(), header.data(), 1) != 1)
            return std::nullopt;
        fill(header.data() + 1, header.size() - 1);
        const wire::ParsedHeader parsed = wire::read_header(header);
        skip(parsed.extra_header_bytes);

        Frame frame = pool_.make(parsed.format);
        const Plane& plane = frame.planes[0];
        const int rows = parsed.stride == plane.stride ? 0 : frame.format.size.height;
        if (rows == 0)
            fill(plane.data, parsed.pixel_bytes);
        for (std::ptrdiff_t y = 0; y < rows; ++y) {
            fill(plane.data + y * plane.stride, plane.stride);
            skip(parsed.stride - plane.stride);
        }
        frame.properties = placed(parsed.properties);
        return frame;
    }

    FrameProperties placed(FrameProperties properties) {
        if (properties.time < -two_centuries / 4 || properties.time > two_centuries)
            throw Error("a frame header gives a time that is out of range");
        properties.duration = to_time(1, av_inv_q(to_libav(info_.frame_rate)));
        if (count_++ > 0 && properties.time <= last_)
            properties.time = last_ + properties.duration;
        last_ = properties.time;
        first_ = first_.value_or(last_);
        properties.first_time = *first_;
        if (properties.decoded_at.time_since_epoch() == Time{})
            properties.decoded_at = std::chrono::system_clock::now();
        return properties;
    }

    void fill(std::uint8_t* data, std::size_t bytes) {
        if (std::cmp_not_equal(avio_read(pipe_.io(), data, static_cast<int>(bytes)), bytes))
            throw Error("a frame is cut short");
    }

    void skip(std::size_t bytes) {
        for (; bytes > 0; --bytes)
            avio_r8(pipe_.io());
    }

    const SourceInfo info_;
    Interrupt interrupt_;
    PipeReader pipe_;
    const Time start_;
    const Time end_;
    FramePool pool_;
    std::int64_t count_ = 0;
    std::optional<Time> first_;
    Time last_{};
    std::optional<std::string> failure_;
};

bool comes_as_frames(const SourceInfo& source) {
    return source.container_info && source.container_info->video.codec->codec_id == AV_CODEC_ID_NONE;
}

std::string pixels_wanted(const OutputOptions& options, const SourceInfo& source) {
    if (!options.codec.empty())
        throw UsageError("the frames format takes no codec");
    return only_option(options.encoder_options, "pixels", comes_as_frames(source) ? "" : "RGBA");
}

class FramesOutput final : public wire::FramesSink {
public:
    FramesOutput(const OutputOptions& options, const SourceInfo& source)
        : FramesSink(pixels_wanted(options, source)), destination_(options, source),
          access_(destination_.url(), destination_.tls_options(), UrlAccess::Direction::output) {
        Dictionary settings(access_.with_tls({}));
        const LibavErrors errors(access_);
        AVIOContext* io = nullptr;
        if (const int result = avio_open2(&io, destination_.url().c_str(), AVIO_FLAG_WRITE | AVIO_FLAG_DIRECT,
                                          nullptr, settings.address());
            result < 0)
            throw Error("cannot write {}: {}", destination_.name(), errors.explain(result));
        io_.reset(io);
    }

    void finish() override {
        require(avio_close(io_.release()));
        destination_.commit();
    }

private:
    void send(const Frame& /*frame*/, const wire::Header& header,
              std::span<const std::uint8_t> pixels) override {
        put(header);
        put(pixels);
        avio_flush(io_.get());
        require(io_->error);
    }

    /// Unbuffered, so no write may be larger than the protocol takes: for a file, 256 KiB.
    void put(std::span<const std::uint8_t> bytes) {
        const std::size_t most = io_->max_packet_size > 0 ? io_->max_packet_size : INT_MAX;
        for (std::size_t done = 0; done < bytes.size(); done += most)
            avio_write(io_.get(), &bytes[done], static_cast<int>(std::min(most, bytes.size() - done)));
    }

    void require(int result) const { check(result, "cannot write", destination_.name()); }

    Destination destination_;
    UrlAccess access_;
    Owned<AVIOContext, avio_closep> io_;
};

} // namespace

std::unique_ptr<Source> open_frames_input(const InputOptions& options) {
    return std::make_unique<FramesInput>(options);
}

std::unique_ptr<Sink> open_frames_output(const OutputOptions& options, const SourceInfo& source) {
    return std::make_unique<FramesOutput>(options, source);
}

} // namespace pixelmill
