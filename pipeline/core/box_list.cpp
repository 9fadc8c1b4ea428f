#include "core/box_list.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace pixelmill {
namespace {

using BoxesByKey = std::multimap<std::int64_t, std::vector<Box>>;

/// Of the lists whose keys are from `first` to `last`. Nothing if there is none.
std::optional<std::vector<Box>> boxes_between(const BoxesByKey& lists, std::int64_t first,
                                              std::int64_t last) {
    std::optional<std::vector<Box>> all;
    for (auto list = lists.lower_bound(first); list != lists.end() && list->first <= last; ++list) {
        all = std::move(all).value_or(std::vector<Box>());
        all->insert(all->end(), list->second.begin(), list->second.end());
    }
    return all;
}

std::optional<std::int64_t> whole_member(const nlohmann::json& object, const char* key) {
    const double limit = static_cast<double>(Time(two_centuries).count());
    if (!object.contains(key))
        return std::nullopt;
    if (!object[key].is_number_integer() || std::abs(object[key].get<double>()) > limit)
        throw UsageError("{} must be a whole number", key);
    return object[key].get<std::int64_t>();
}

} // namespace

BoxLine BoxLine::parse(std::string_view json) {
    const auto object = nlohmann::json::parse(json, nullptr, false);
    if (!object.is_object() || !object.contains("boxes") || !object["boxes"].is_array())
        throw UsageError(R"(expected JSON such as {{"time": 0.4, "boxes": [[0.41, 0.2, 0.1, 0.3]]}})");

    BoxLine line{.index = whole_member(object, "index")};
    if (const auto pts = whole_member(object, "pts")) {
        line.time = Time(*pts);
    } else if (object.contains("time")) {
        if (!object["time"].is_number() || std::abs(object["time"].get<double>()) > to_seconds(two_centuries))
            throw UsageError("time must be a number of seconds");
        line.time = from_seconds(object["time"].get<double>());
    } else if (!line.index) {
        throw UsageError("the boxes need their frame's index, time or pts");
    }

    for (const nlohmann::json& box : object["boxes"]) {
        if (!box.is_array() || box.size() != 4 ||
            !std::all_of(box.begin(), box.end(), [](const auto& number) { return number.is_number(); }))
            throw UsageError("a box is [x, y, width, height]");
        line.boxes.push_back(
            {box[0].get<double>(), box[1].get<double>(), box[2].get<double>(), box[3].get<double>()});
    }
    require_valid_boxes(line.boxes);
    return line;
}

void require_valid_boxes(std::span<const Box> boxes) {
    constexpr std::size_t most_boxes = 1000;
    constexpr double farthest = 4; // A box in pixels would lie outside the picture, and hide nothing.
    if (boxes.size() > most_boxes)
        throw UsageError("a frame can have {} boxes, not {}", most_boxes, boxes.size());
    for (const auto& [x, y, width, height] : boxes) {
        if (!std::ranges::all_of(std::array{x, y, width, height},
                                 [](double number) { return std::abs(number) <= farthest; }))
            throw UsageError("the box [{}, {}, {}, {}] must be in fractions of the picture, not in pixels", x,
                             y, width, height);
        if (width < 0 || height < 0)
            throw UsageError("the box [{}, {}, {}, {}] has a negative size", x, y, width, height);
    }
}

BoxList::BoxList(std::string_view text) {
    std::vector<BoxLine> lines;
    std::size_t number = 0;
    for (const std::string_view line : split(text, '\n')) {
        ++number;
        try {
            if (!trimmed(line).empty())
                lines.push_back(BoxLine::parse(line));
        } catch (const UsageError& error) {
            throw UsageError("line {}: {}", number, error.what());
        }
    }
    by_time_ = std::ranges::all_of(lines, [](const BoxLine& line) { return line.time.has_value(); });
    for (BoxLine& line : lines) {
        if (!by_time_ && !line.index)
            throw UsageError("give every line a time, or every line an index");
        lines_.emplace(by_time_ ? line.time.value().count() : line.index.value(), std::move(line.boxes));
    }
}

std::optional<std::vector<Box>> BoxList::boxes_of(const FrameProperties& frame, Time hold) const {
    const Time length = frame.duration > Time{} ? frame.duration : Time(std::chrono::seconds(1)) / 30;
    if (!by_time_)
        return boxes_between(lines_, frame.index - (hold + length / 2) / length, frame.index);
    // A time may have been rounded, so a line belongs to the nearest frame. The limit is for a frame that
    // lasts long, whose neighbours may not.
    const Time slack = std::min<Time>(length / 2 - Time(1), std::chrono::milliseconds(10));
    const Time time = frame.input_time();
    return boxes_between(lines_, (time - hold - slack).count(), (time + slack).count());
}

void PostedBoxes::post(Time time, const std::vector<Box>& boxes) {
    constexpr std::size_t most_lists = 4096;
    const std::scoped_lock lock(mutex_);
    lists_.emplace(time.count(), boxes);
    // Frames take the early lists away. Those for times that never come would stay.
    if (lists_.size() > most_lists)
        lists_.erase(std::prev(lists_.end()));
    posted_.notify_all();
}

std::shared_ptr<const std::vector<Box>> PostedBoxes::wait_for(Time time, Time hold, Time limit,
                                                              const std::stop_token& stop) {
    constexpr Time slack = std::chrono::milliseconds(1); // For a time that was sent in seconds.
    const std::int64_t earliest = (time - hold - slack).count();
    const std::int64_t latest = (time + slack).count();
    std::unique_lock lock(mutex_);
    lists_.erase(lists_.begin(), lists_.lower_bound(earliest));
    if (!posted_.wait_for(lock, stop, limit,
                          [&] { return boxes_between(lists_, (time - slack).count(), latest).has_value(); }))
        return nullptr;
    return std::make_shared<const std::vector<Box>>(boxes_between(lists_, earliest, latest).value());
}

} // namespace pixelmill
