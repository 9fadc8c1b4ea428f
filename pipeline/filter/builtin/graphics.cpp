// The host functions of `overlay` and `text`.
#include "core/text.hpp"
#include "filter/builtin/filter_setup.hpp"
#include "filter/builtin/text_renderer.hpp"
#include "filter/builtin/text_template.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <mutex>

namespace pixelmill {
namespace {

/// Where something sits along one side of the frame.
struct Anchoring {
    int halves = 0; ///< 0 at the start of the side, 1 in its middle, 2 at its end.
    int shift = 0;

    Anchoring(int position, int inwards) : halves(position), shift(position == 2 ? -inwards : inwards) {}
    [[nodiscard]] int start(int length, int room) const { return (room - length) * halves / 2 + shift; }
};

Anchoring anchoring_across(const Filter& filter) {
    return {int_value(filter, "anchor") % 3, int_value(filter, "x")};
}

Anchoring anchoring_down(const Filter& filter) {
    return {int_value(filter, "anchor") / 3, int_value(filter, "y")};
}

Size em_of(const Filter& filter, const VideoFormat& format) {
    const int asked = int_value(filter, "size");
    const int height = asked > 0 ? asked : std::max(format.size.height / 24, 12);
    const double width = std::clamp(height / format.sample_aspect.value(), 1.0, 4.0 * height);
    return {static_cast<int>(std::lround(width)), height};
}

/// All the characters that a template may show. Throws Error if it is too long.
std::string characters_of(const TextTemplate& text_template) {
    std::string characters = text_template.for_frame({}) + "\u00a0"; // Markup uses no-break spaces.
    for (char ascii = ' '; ascii <= '~'; ++ascii)                    // For the fields that change.
        characters += ascii;
    return characters;
}

/// Makes each frame's label. It is drawn again only when the text has changed.
class TextLabels {
public:
    TextLabels(const Filter& filter, const FilterContext& context, std::vector<Font> fonts, Size em)
        : template_(text_template_of(filter, context)), fonts_(std::move(fonts)),
          frame_(context.input.size), margin_{em.width / 4, em.height / 12},
          metrics_(fonts_.front().metrics()), across_(anchoring_across(filter)),
          down_(anchoring_down(filter)), colour_(label_colour(filter.numbers("color"))),
          background_(label_colour(filter.numbers("background"))),
          // Border style 4 puts a black box behind each line's white letters, which tells how wide the line
          // is.
          renderer_(fonts_.front(), {.frame = frame_,
                                     .header = script_header(fonts_.front(), frame_,
                                                             {{"Fontsize", metrics_.ass_size},
                                                              {"ScaleX", 100.0 * em.width / em.height},
                                                              {"PrimaryColour", 0xFFFFFF},
                                                              {"BorderStyle", 4},
                                                              {"Alignment", 7 + across_.halves}}),
                                     .system_fonts = fonts_.size() > 1,
                                     .hinted = true}) {}

    Bytes for_frame(const FrameProperties& properties) {
        const std::scoped_lock lock(mutex_);
        if (std::string text = template_.for_frame(properties); text != text_) {
            draw(split(text, '\n'));
            text_ = std::move(text);
        }
        return label_;
    }

private:
    void draw(const std::vector<std::string_view>& lines) {
        const int height = static_cast<int>(lines.size()) * metrics_.line_height + 2 * margin_.height;
        const int top = down_.start(height, frame_.height);
        renderer_.render(cues_of(lines, top + margin_.height), {});

        int left = frame_.width;
        int right = 0;
        std::vector<LabelShape> letters;
        for (const LabelShape& shape : renderer_.shapes()) {
            if (shape.colour[0] == 0) {
                left = std::min(left, shape.left);
                right = std::max(right, shape.left + shape.size.width);
            } else {
                letters.emplace_back(shape).colour = colour_;
            }
        }
        const int first_row = std::clamp(top, 0, frame_.height);
        const Size box{std::max(right - left, 0), std::clamp(top + height, 0, frame_.height) - first_row};
        label_ = make_label(letters, {.left = left, .top = first_row, .size = box, .colour = background_});
    }

    /// Each line is placed by itself, with its baseline on the edge of a pixel row.
    [[nodiscard]] std::vector<Subtitles::Cue> cues_of(const std::vector<std::string_view>& lines,
                                                      int top) const {
        constexpr int never_wrap = 2;
        const int x = across_.start(2 * margin_.width, frame_.width) + margin_.width;
        std::vector<Subtitles::Cue> cues;
        for (int baseline = top + metrics_.ascent; const std::string_view line : lines) {
            const LineMarkup markup = as_markup(line, fonts_);
            cues.push_back({.duration = std::chrono::seconds(1),
                            .event = fmt::format(R"({},0,Default,,0,0,0,,{{\q{}\pos({},{:.3f})\xshad{}}}{})",
                                                 cues.size(), never_wrap, x, baseline - markup.ascent,
                                                 margin_.width, markup.text)});
            baseline += metrics_.line_height;
        }
        return cues;
    }

    const TextTemplate template_;
    const std::vector<Font> fonts_;
    const Size frame_, margin_;
    const Font::Metrics metrics_;
    const Anchoring across_, down_;
    const LabelShape::Colour colour_, background_;

    std::mutex mutex_; ///< Several threads may run one plan at once.
    TextRenderer renderer_;
    std::optional<std::string> text_;
    Bytes label_;
};

} // namespace

void host::overlay(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    // The kernel can resample a picture, but for every frame of a video `scale` is much faster.
    setup.prepare_picture = [input = context.input,
                             share = filter.number("scale")](const VideoFormat& picture, bool still) {
        const double aspect = input.sample_aspect.value();
        // The kernel works the width out again, in floats, and must find the same.
        const float wanted =
            share > 0 ? static_cast<float>(share) * static_cast<float>(input.size.width)
                      : static_cast<float>(picture.size.width * picture.sample_aspect.value() / aspect);
        const auto side = [](double length) {
            return std::clamp(static_cast<int>(std::lround(length)), 1, max_frame_side);
        };
        const int width = side(wanted);
        return still ? Chain{} : Chain{scale_filter({width, side(width * aspect / picture.shape())}, "area")};
    };
    const Anchoring across = anchoring_across(filter);
    const Anchoring down = anchoring_down(filter);
    setup.values["halves"] = numbers_of(across.halves, down.halves);
    setup.values["shift"] = numbers_of(across.shift, down.shift);
}

void host::text(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const Size em = em_of(filter, context.input);
    auto fonts = fonts_for(filter, em.height, characters_of(text_template_of(filter, context)));
    // libass takes milliseconds to start, which it can do while the plan's programs are loaded.
    const std::shared_future labels = std::async(std::launch::async, [=, fonts = std::move(fonts)] {
                                          auto started =
                                              std::make_unique<TextLabels>(filter, context, fonts, em);
                                          started->for_frame({});
                                          return started;
                                      }).share();
    setup.values["label"] = [labels](const FrameProperties& properties) {
        return labels.get()->for_frame(properties);
    };
}

} // namespace pixelmill
