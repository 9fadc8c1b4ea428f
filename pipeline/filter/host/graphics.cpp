// What is laid over the video: pictures and text.
#include "core/text.hpp"
#include "filter/host/caption.hpp"
#include "filter/host/preparation.hpp"
#include "filter/host/typeface.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <mutex>
#include <utility>

namespace pixelmill {
namespace {

/// Where something sits along one side of the frame.
struct Anchoring {
    int halves = 0; ///< How many halves of the free room come before it.
    int shift = 0;

    Anchoring(int position, int inwards) : halves(position), shift(position == 2 ? -inwards : inwards) {}
    [[nodiscard]] int start(int length, int room) const { return (room - length) * halves / 2 + shift; }
};

Anchoring anchoring_across(const Filter& filter) {
    return {whole(filter, "anchor") % 3, whole(filter, "x")};
}

Anchoring anchoring_down(const Filter& filter) {
    return {whole(filter, "anchor") / 3, whole(filter, "y")};
}

/// The part of the frame that a box reaches into, with a word for each pixel, as text.cl describes it.
class LabelArea {
public:
    LabelArea(int left, int top, Size box, Size frame)
        : left_(std::clamp(left, 0, frame.width) / 16 * 16), top_(std::clamp(top, 0, frame.height)),
          right_(padded_to_lanes(std::clamp(left + box.width, 0, frame.width))),
          bottom_(std::clamp(top + box.height, 0, frame.height)) {
        const std::array<std::int32_t, 4> header{left_, top_, right_ - left_, bottom_ - top_};
        bytes_.resize(sizeof header + sizeof header[0] * header[2] * header[3]);
        std::memcpy(bytes_.data(), header.data(), sizeof header);
        each_pixel(left, top, box, [](std::uint8_t* word, int) { word[1] = 255; });
    }

    void draw(const Typeface::Glyph& glyph, int pen, int baseline) {
        each_pixel(pen + glyph.left, baseline - glyph.top, glyph.size,
                   [&](std::uint8_t* word, int index) { word[0] = std::max(word[0], glyph.cover[index]); });
    }

    Bytes bytes() && { return std::move(bytes_); }

private:
    /// Calls `visit` with each word in a rectangle, and its pixel's index there.
    void each_pixel(int left, int top, Size size, const auto& visit) {
        for (int y = std::max(top, top_); y < std::min(top + size.height, bottom_); ++y)
            for (int x = std::max(left, left_); x < std::min(left + size.width, right_); ++x)
                visit(&bytes_[sizeof(std::int32_t) * (4 + (y - top_) * (right_ - left_) + x - left_)],
                      (y - top) * size.width + x - left);
    }

    int left_, top_, right_, bottom_;
    Bytes bytes_;
};

Size em_of(const Filter& filter, const VideoFormat& format) {
    const int asked = whole(filter, "size");
    const int height = asked > 0 ? asked : std::max(format.size.height / 24, 12);
    const double width = std::clamp(height / format.sample_aspect.value(), 1.0, 4.0 * height);
    return {static_cast<int>(std::lround(width)), height};
}

/// Sets a caption for each frame, anew only when its text has changed.
class Label {
public:
    Label(const Filter& filter, const Setting& setting)
        : caption_(caption_of(filter, setting)), frame_(setting.input.size),
          em_(em_of(filter, setting.input)), across_(anchoring_across(filter)), down_(anchoring_down(filter)),
          typeface_({.name = filter.value("font").value_or(""),
                     .file = filter.value("font_file") == "" ? "" : filter.path("font_file"),
                     .em = em_}) {}

    Bytes for_frame(const Stamp& stamp) {
        const std::scoped_lock lock(mutex_);
        if (std::string text = caption_.for_frame(stamp); text != text_) {
            bytes_ = set(text);
            text_ = std::move(text);
        }
        return bytes_;
    }

private:
    Bytes set(const std::string& text) {
        std::vector<std::vector<const Typeface::Glyph*>> lines;
        std::vector<int> widths;
        for (const std::string_view line : split(text, '\n')) {
            int& width = widths.emplace_back();
            for (const Typeface::Glyph* glyph : lines.emplace_back(typeface_.glyphs(line)))
                width += glyph->advance;
        }

        const Size margin{em_.width / 4, em_.height / 12};
        const Size letters{std::ranges::max(widths),
                           static_cast<int>(lines.size()) * typeface_.line_height()};
        const Size box{letters.width + 2 * margin.width, letters.height + 2 * margin.height};
        const int left = across_.start(box.width, frame_.width);
        const int top = down_.start(box.height, frame_.height);

        LabelArea area(left, top, box, frame_);
        int baseline = top + margin.height + typeface_.ascent();
        for (std::size_t i = 0; i < lines.size(); ++i, baseline += typeface_.line_height()) {
            int pen = left + margin.width + (letters.width - widths[i]) * across_.halves / 2;
            for (const Typeface::Glyph* glyph : lines[i])
                area.draw(*glyph, std::exchange(pen, pen + glyph->advance), baseline);
        }
        return std::move(area).bytes();
    }

    const Caption caption_;
    const Size frame_, em_;
    const Anchoring across_, down_;

    std::mutex mutex_; ///< A plan is immutable to its users, who may be several threads.
    Typeface typeface_;
    std::optional<std::string> text_;
    Bytes bytes_;
};

} // namespace

void host::overlay(const Filter& filter, const Setting& /*setting*/, Preparation& preparation) {
    const Anchoring across = anchoring_across(filter);
    const Anchoring down = anchoring_down(filter);
    preparation.values["halves"] = numbers_of(across.halves, down.halves);
    preparation.values["shift"] = numbers_of(across.shift, down.shift);
}

void host::text(const Filter& filter, const Setting& setting, Preparation& preparation) {
    const auto label = std::make_shared<Label>(filter, setting);
    label->for_frame({}); // A text that cannot be drawn is refused before the first frame.
    preparation.values["label"] = [label](const Stamp& stamp) { return label->for_frame(stamp); };
}

} // namespace pixelmill
