#include "pictures/picture_sink.hpp"

#include "core/error.hpp"
#include "pictures/picture_settings.hpp"

#include <spdlog/spdlog.h>

#include <deque>
#include <future>
#include <mutex>

namespace pixelmill {
namespace {

/// How the frames are written.
enum class Arrangement { first_frame, animation, pages, files };

Arrangement arrangement_of(PictureFormat format, const PictureInfo* original, const PictureStore& store) {
    if (store.numbered())
        return Arrangement::files;
    if (!original || original->frames == 1 || format == PictureFormat::jpeg || format == PictureFormat::exr)
        return Arrangement::first_frame;
    return format == PictureFormat::png || format == PictureFormat::webp ? Arrangement::animation
                                                                         : Arrangement::pages;
}

class PictureSink final : public Sink {
public:
    PictureSink(PictureSinkOptions options, const SourceInfo& source, std::unique_ptr<PictureStore> store)
        : name_(std::move(options.name)), store_(std::move(store)), codecs_(picture_codecs()),
          arrangement_(arrangement_of(options.format, source.picture.get(), *store_)),
          files_at_once_(std::min(options.threads, 8)),
          options_{.format = options.format,
                   .settings = options.settings,
                   .original = source.picture,
                   .masked = options.masked,
                   .animation = arrangement_ == Arrangement::animation,
                   .threads = arrangement_ == Arrangement::files ? 1 : options.threads,
                   .warn = [this](const std::string& text) { spdlog::warn("{}: {}", name_, text); }} {
        const PictureInfo* original = source.picture.get();
        if (original && original->frames > 1 && arrangement_ == Arrangement::first_frame)
            options_.warn(fmt::format("{} holds only the first of the {} pictures; put %d in the name to get "
                                      "a file for each",
                                      name_of(options.format), original->frames));
        if (original && original->lossless && options.format == PictureFormat::webp &&
            !options.settings.quality)
            options_.settings.lossless = true;
    }

    [[nodiscard]] VideoFormat accept(const VideoFormat& offered) override {
        const std::scoped_lock lock(mutex_);
        // The frames of a video or an animation keep the first size, and each page has its own.
        if (format_ && (!options_.original || arrangement_ == Arrangement::animation))
            return *format_;
        format_ = fit_picture(arrangement_ == Arrangement::files ? offered : offered.in_square_pixels(),
                              options_.format, options_.settings);
        return *format_;
    }

    void write(const Frame& frame) override {
        if (full())
            return;
        written_ = true;
        if (arrangement_ == Arrangement::animation || arrangement_ == Arrangement::pages)
            return with_output_name([&] { add(frame, writer_); });

        // A single picture goes this way too: a large AVIF takes longer than a job may spend on one frame.
        encoding_.push_back(std::async(std::launch::async, [this, frame] {
            std::unique_ptr<PictureWriter> writer;
            add(frame, writer);
            return writer->finish();
        }));
        store_encoded(files_at_once_);
    }

    [[nodiscard]] bool full() const override { return written_ && arrangement_ == Arrangement::first_frame; }

    void finish() override {
        if (!written_)
            throw Error("cannot write {}: there was no frame", name_);
        if (writer_)
            store_->add(with_output_name([&] { return writer_->finish(); }));
        store_encoded(0);
        store_->commit();
    }

private:
    /// Calls `work`, and names the output in its errors.
    template <typename Work>
    std::invoke_result_t<Work> with_output_name(const Work& work) const {
        try {
            return work();
        } catch (const std::exception& error) {
            throw Error("cannot write {}: {}", name_, error.what());
        }
    }

    void add(const Frame& frame, std::unique_ptr<PictureWriter>& writer) const {
        if (!writer)
            writer = codecs_.open_writer(options_, frame.format);
        writer->add(frame);
    }

    /// Stores files, in their order, until no more than `left` are being encoded.
    void store_encoded(std::size_t left) {
        for (; encoding_.size() > left; encoding_.pop_front())
            store_->add(with_output_name([&] { return encoding_.front().get(); }));
    }

    const std::string name_;
    const std::unique_ptr<PictureStore> store_;
    const PictureCodecs& codecs_;
    const Arrangement arrangement_;
    const std::size_t files_at_once_;
    PictureWriteOptions options_;

    std::mutex mutex_;
    std::optional<VideoFormat> format_; ///< The latest answer of `accept`.

    bool written_ = false;
    std::unique_ptr<PictureWriter> writer_;
    std::deque<std::future<std::string>> encoding_; ///< Last, so that its threads end first.
};

} // namespace

std::unique_ptr<Sink> open_picture_sink(PictureSinkOptions options, const SourceInfo& source,
                                        std::unique_ptr<PictureStore> store) {
    return std::make_unique<PictureSink>(std::move(options), source, std::move(store));
}

} // namespace pixelmill
