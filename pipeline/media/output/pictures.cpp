#include "media/output/pictures.hpp"

#include "core/error.hpp"
#include "media/location.hpp"
#include "media/output/destination.hpp"
#include "media/output/encoding_sink.hpp"
#include "media/output/muxer.hpp"

#include <fstream>

namespace pixelmill {
namespace {

namespace fs = std::filesystem;

/// Its bytes are those of its packets, each of which is a picture file.
const AVOutputFormat& picture_container() {
    return *av_guess_format("image2pipe", nullptr, nullptr);
}

std::string picture_encoder(const OutputOptions& options) {
    const bool by_format = !options.format.empty() && options.format != "image2";
    const std::string name = by_format ? "name." + options.format : options.location;
    if (fs::path(name).extension() == ".webp")
        return "libwebp";
    const AVCodecID codec =
        av_guess_codec(&picture_container(), nullptr, name.c_str(), nullptr, AVMEDIA_TYPE_VIDEO);
    return avcodec_get_name(codec);
}

class SinglePicture final : public EncodingSink {
public:
    SinglePicture(const OutputOptions& options, const SourceInfo& source)
        : EncodingSink(std::make_shared<OutputFormat>(options, picture_container(), source,
                                                      OutputFormat::Aspect::square),
                       1),
          destination_(options, source), muxer_({.format = &picture_container(),
                                                 .url = destination_.url(),
                                                 .name = destination_.name(),
                                                 .tls_options = destination_.tls_options()}) {}

    [[nodiscard]] bool full() const override { return started_; }

private:
    void start(const Track& video) override {
        muxer_.add(video);
        muxer_.start();
        started_ = true;
    }

    void take(Packets packets) override {
        if (!packets.empty() && !std::exchange(written_, true))
            muxer_.write(0, std::move(packets.front()));
    }

    void complete() override {
        muxer_.finish();
        destination_.commit();
    }

    Destination destination_;
    Muxer muxer_;
    bool started_ = false;
    bool written_ = false;
};

/// The pictures gather in a hidden folder, and get their names, from number 1, when all are there.
class PictureSequence final : public EncodingSink {
public:
    PictureSequence(const OutputOptions& options, NumberedName name, const SourceInfo& source)
        : EncodingSink(std::make_shared<OutputFormat>(options, picture_container(), source),
                       options.encoder_threads),
          name_(std::move(name)), source_(source), overwrite_(options.overwrite),
          waiting_(fs::path(options.location).parent_path()) {
        std::error_code absent;
        if (source.companions && weakly_canonical(source.companions->file, absent) ==
                                     fs::weakly_canonical(options.location, absent))
            throw Error("{} is the input, which is never overwritten", options.location);
    }

private:
    void take(Packets packets) override {
        for (const OwnedPacket& packet : packets) {
            const std::string name = name_.with(++count_);
            require_replaceable(name, source_, overwrite_);
            std::ofstream file(waiting_.path() / std::to_string(count_), std::ios::binary);
            if (!file.write(reinterpret_cast<const char*>(packet->data), packet->size).flush())
                throw Error("cannot write {}: {}", name, errno_text());
        }
    }

    void complete() override {
        for (long number = 1; number <= count_; ++number)
            if (std::rename((waiting_.path() / std::to_string(number)).c_str(), name_.with(number).c_str()) !=
                0)
                throw Error("cannot create {}: {}", name_.with(number), errno_text());
    }

    const NumberedName name_;
    const SourceInfo source_;
    const bool overwrite_;
    const TemporaryFolder waiting_;
    long count_ = 0;
};

} // namespace

std::unique_ptr<Sink> open_pictures(OutputOptions options, const SourceInfo& source) {
    const std::string usual = picture_encoder(options);
    if (options.codec.empty())
        options.codec = usual;
    else if (const AVCodecDescriptor* named = avcodec_descriptor_get_by_name(usual.c_str());
             options.format.empty() && named &&
             named->id != Encoding::choose(options.codec, {}, picture_container()).codec->id)
        throw UsageError("{} is named like a {} picture, which {} does not make",
                         shown_location(options.location), usual, options.codec);
    if (auto numbered = NumberedName::parse(options.location); numbered && !options.literal) {
        if (!url_scheme(options.location).empty())
            throw UsageError("numbered pictures go into a folder, not to {}",
                             shown_location(options.location));
        return std::make_unique<PictureSequence>(options, std::move(*numbered), source);
    }
    return std::make_unique<SinglePicture>(options, source);
}

} // namespace pixelmill
