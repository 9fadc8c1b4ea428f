#include "pictures/picture_source.hpp"

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/time_text.hpp"
#include "pictures/picture_codecs.hpp"

#include <spdlog/spdlog.h>

#include <deque>
#include <fstream>
#include <future>
#include <numeric>

namespace pixelmill {
namespace {

namespace fs = std::filesystem;

/// Twice the size of the largest frame in 16-bit RGBA.
constexpr std::size_t max_picture_file_bytes = std::size_t{4} << 30;
/// Ticks per second. The usual frame durations, and WebP's milliseconds, are whole numbers of these ticks.
constexpr int animation_clock = 60'000;

std::optional<PictureFormat> format_of_file(const fs::path& file) {
    std::array<char, picture_signature_bytes> start{};
    const auto count = std::ifstream(file, std::ios::binary).read(start.data(), start.size()).gcount();
    const auto format = picture_format_of_contents({start.data(), static_cast<std::size_t>(count)});
    // Motion JPEG, streams of PNGs and cameras' raw files begin like pictures. Only the file's extension
    // tells them apart.
    const bool ambiguous =
        format == PictureFormat::jpeg || format == PictureFormat::png || format == PictureFormat::tiff;
    return ambiguous && !picture_format_for_extension(file.extension().string()) ? std::nullopt : format;
}

/// Animated AVIF and HEIC are left to FFmpeg, which takes their alpha for a second video, and would show what
/// is meant to be transparent.
void refuse_sequence_with_alpha(const fs::path& file) {
    if (!picture_format_for_extension(file.extension().string()))
        return;
    std::string header(std::size_t{1} << 20, '\0');
    header.resize(std::ifstream(file, std::ios::binary).read(header.data(), std::ssize(header)).gcount());
    const auto has = [&](std::string_view word) { return header.find(word) != std::string::npos; };
    if (has("ftyp") && has("auxv") && (has("auxiliary:alpha") || has("hevc:2015:auxid:1")))
        throw Error("cannot read {}: the alpha of animated AVIF and HEIC is not supported; --input-format "
                    "mov reads the file without it",
                    file.string());
}

/// Calls `work`, and names the file in its errors.
template <typename Work>
auto with_file_name(const fs::path& file, const Work& work) {
    try {
        return work();
    } catch (const std::exception& error) {
        throw Error("cannot read {}: {}", file.string(), error.what());
    }
}

std::unique_ptr<PictureReader> open_reader(const fs::path& file, const PictureSourceOptions& options) {
    const auto format = format_of_file(file);
    if (!format) {
        refuse_sequence_with_alpha(file);
        return nullptr;
    }
    std::string bytes = read_file(file, max_picture_file_bytes);
    return with_file_name(file, [&] {
        return picture_codecs().open_reader(
            *format, std::move(bytes),
            {.keep_profile = options.keep_profile,
             .threads = options.files.size() > 1 ? 1 : options.threads,
             .pool = options.pool,
             .warn = [file](const std::string& text) { spdlog::warn("{}: {}", file.string(), text); }});
    });
}

/// Gives frames their times, and cuts them to the start and duration. Subclasses decode them.
class PictureSource : public Source {
public:
    [[nodiscard]] const SourceInfo& info() const final { return info_; }
    [[nodiscard]] std::optional<std::string> broke_off() const final { return fault_; }

    std::optional<Item> read(const std::stop_token& stop) final {
        std::optional<Frame> frame = std::exchange(first_frame_, std::nullopt);
        while (!frame && next_ < end_ && !fault_ && !stop.stop_requested())
            frame = next_frame();
        return frame;
    }

protected:
    explicit PictureSource(PictureSourceOptions options) : options_(std::move(options)) {}

    /// Decodes frame `index`, which increases from call to call. Reports a damaged frame and returns nothing.
    virtual std::optional<Frame> decode(std::size_t index) = 0;

    /// Decodes the first of `count` frames. Without `durations` they come at the options' rate.
    void begin(std::size_t count, const std::vector<Time>& durations) {
        set_times(count, durations);
        cut();
        while (!first_frame_ && next_ < end_)
            first_frame_ = next_frame();
        if (!first_frame_)
            throw Error("cannot read {}: no picture decodes", options_.name);

        info_.name = options_.name;
        info_.duration = times_[end_] - origin_;
        info_.container_info = options_.container_info;
        info_.first_format = first_frame_->format;
        info_.input_start = -origin_;
        info_.skipped = origin_;
        std::error_code absent;
        if (const auto written = last_write_time(options_.files[0], absent); !absent)
            info_.recorded_at = std::chrono::file_clock::to_sys(written) + origin_;
    }

    const PictureSourceOptions options_;
    SourceInfo info_;
    std::optional<std::string> fault_;
    std::size_t end_ = 0; ///< The first frame that is not wanted.

private:
    void set_times(std::size_t count, const std::vector<Time>& durations) {
        const Rational rate = options_.frame_rate;
        info_.frame_rate = rate;
        info_.time_base = {rate.den, rate.num};
        if (durations.empty()) {
            for (std::size_t index = 0; index <= count; ++index)
                times_.push_back(from_seconds(static_cast<double>(index) / rate.value()));
            return;
        }

        double ticks = 0;
        times_.emplace_back();
        for (const Time duration : durations) {
            ticks += std::max(1.0, std::round(to_seconds(duration) * animation_clock));
            times_.push_back(from_seconds(ticks / animation_clock));
        }
        const auto mean = static_cast<int>(std::min(std::round(ticks / static_cast<double>(count)), 1e9));
        const int common = std::gcd(mean, animation_clock);
        info_.frame_rate = {animation_clock / common, mean / common};
        info_.time_base = {1, animation_clock};
    }

    void cut() {
        const auto first_from = [&](Time time) -> std::size_t {
            return std::lower_bound(times_.begin(), times_.end() - 1, time - time_tolerance) - times_.begin();
        };
        const Time start = options_.start.value_or(Time{});
        next_ = first_from(start);
        end_ = options_.duration ? first_from(start + *options_.duration) : times_.size() - 1;
        if (next_ == times_.size() - 1)
            throw Error("{} ends before the start, {:g} s", options_.name, to_seconds(start));
        if (next_ >= end_)
            throw Error("{} has no frame within the given start and duration", options_.name);
        origin_ = times_[next_];
    }

    std::optional<Frame> next_frame() {
        const std::size_t index = next_++;
        std::optional<Frame> frame = decode(index);
        if (frame)
            frame->properties = {.time = times_[index] - origin_,
                                 .duration = times_[index + 1] - times_[index],
                                 .decoded_at = std::chrono::system_clock::now()};
        return frame;
    }

    std::vector<Time> times_; ///< When each frame begins, and the last one ends.
    Time origin_{};
    std::size_t next_ = 0;
    std::optional<Frame> first_frame_;
};

/// A still picture, an animation, or pages.
class PictureFile final : public PictureSource {
public:
    PictureFile(PictureSourceOptions options, std::unique_ptr<PictureReader> reader)
        : PictureSource(std::move(options)), reader_(std::move(reader)) {
        begin(reader_->info().frames, reader_->info().durations);
        info_.picture = std::make_shared<const PictureInfo>(reader_->info());
        if (decoded_ == reader_->info().frames)
            reader_.reset(); // Frees its memory before the filters run.
    }

private:
    std::optional<Frame> decode(std::size_t index) override {
        try {
            Frame frame;
            for (; decoded_ <= index; ++decoded_)
                frame = with_file_name(options_.files[0], [&] { return reader_->read(); });
            if (reader_->cut_short())
                fault_ = fmt::format("{} breaks off: the file is cut short", options_.name);
            return frame;
        } catch (const Error& error) {
            if (!info_.first_format)
                throw;
            fault_ = fmt::format("{}, at frame {}", error.what(), index + 1);
            return std::nullopt;
        }
    }

    std::unique_ptr<PictureReader> reader_;
    std::size_t decoded_ = 0;
};

/// Numbered pictures, several of which are decoded at once.
class PictureFiles final : public PictureSource {
public:
    explicit PictureFiles(PictureSourceOptions options) : PictureSource(std::move(options)) {
        begin(options_.files.size(), {});
    }

private:
    std::optional<Frame> decode(std::size_t index) override {
        constexpr int most_at_once = 8;
        const std::size_t at_once = std::min(options_.threads, most_at_once);
        while (ahead_.size() < at_once && index + ahead_.size() < end_)
            ahead_.push_back(std::async(std::launch::async, &PictureFiles::decode_file, this,
                                        options_.files[index + ahead_.size()]));
        std::future<Frame> decoding = std::move(ahead_.front());
        ahead_.pop_front();
        try {
            return decoding.get();
        } catch (const Error& error) {
            spdlog::warn("{}; it is passed over", error.what());
            return std::nullopt;
        }
    }

    [[nodiscard]] Frame decode_file(const fs::path& file) const {
        const auto reader = open_reader(file, options_);
        if (!reader)
            throw Error("cannot read {}: it is no picture like the first", file.string());
        Frame frame = with_file_name(file, [&] { return reader->read(); });
        if (reader->cut_short())
            spdlog::warn("{}: the file is cut short", file.string());
        return frame;
    }

    std::deque<std::future<Frame>> ahead_;
};

} // namespace

std::unique_ptr<Source> open_picture_source(PictureSourceOptions options) {
    auto reader = open_reader(options.files.at(0), options);
    if (!reader)
        return nullptr;
    if (options.files.size() > 1)
        return std::make_unique<PictureFiles>(std::move(options));
    return std::make_unique<PictureFile>(std::move(options), std::move(reader));
}

} // namespace pixelmill
