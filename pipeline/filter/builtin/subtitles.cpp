#include "filter/builtin/filter_setup.hpp"
#include "filter/builtin/text_renderer.hpp"

#include <cmath>
#include <mutex>

namespace pixelmill {
namespace {

int subtitle_size(const Filter& filter, Size frame) {
    const int asked = int_value(filter, "size");
    return asked > 0 ? asked : std::max(std::min(frame.width, frame.height) / 20, 12);
}

/// For formats without styles: letters with a black outline, at the bottom.
std::string plain_subtitle_header(const Filter& filter, const VideoFormat& format, const Font& font) {
    constexpr int lines = 288; // The sizes in SRT's <font> tags are meant for a canvas of this height.
    const double unit = static_cast<double>(lines) / format.size.height;
    const int columns = static_cast<int>(std::ceil(format.size.width * format.sample_aspect.value() * unit));
    const double size = font.metrics().ass_size * unit;
    const auto [red, green, blue, opacity] = label_colour(filter.numbers("color"));
    return script_header(font, {columns, lines},
                         {{"Fontsize", size},
                          {"PrimaryColour", (255U - opacity) << 24 | blue << 16 | green << 8 | red},
                          {"BorderStyle", 1},
                          {"Outline", size / 16},
                          {"Alignment", 2},
                          {"MarginL", 10},
                          {"MarginR", 10},
                          {"MarginV", 12}});
}

/// Makes each frame's label from the subtitles of its time.
class SubtitleLabels {
public:
    SubtitleLabels(std::shared_ptr<const Subtitles> subtitles, const Font& font, const Filter& filter,
                   const VideoFormat& format)
        : subtitles_(std::move(subtitles)),
          renderer_(font, {.frame = format.size,
                           .pixel_aspect = format.sample_aspect.value(),
                           .header = subtitles_->header.empty() ? plain_subtitle_header(filter, format, font)
                                                                : subtitles_->header,
                           .attached_fonts = subtitles_->fonts,
                           .cache_megabytes = 32}) {}

    Bytes for_frame(const FrameProperties& properties) {
        const std::scoped_lock lock(mutex_);
        if (renderer_.render(subtitles_->cues, properties.time))
            label_ = make_label(renderer_.shapes());
        return label_;
    }

private:
    const std::shared_ptr<const Subtitles> subtitles_;

    std::mutex mutex_; ///< Several threads may run one plan at once.
    TextRenderer renderer_;
    Bytes label_;
};

} // namespace

void host::subtitles(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const SubtitleChoice choice{.file = filter.value("file") == "" ? "" : filter.path("file"),
                                .track = filter.value("track").value_or(""),
                                .encoding = filter.value("encoding").value_or("")};
    const auto labels = std::make_shared<SubtitleLabels>(
        context.load_subtitles ? context.load_subtitles(choice) : std::make_shared<const Subtitles>(),
        fonts_for(filter, subtitle_size(filter, context.input.size)).front(), filter, context.input);
    setup.values["label"] = [labels](const FrameProperties& properties) {
        return labels->for_frame(properties);
    };
}

} // namespace pixelmill
