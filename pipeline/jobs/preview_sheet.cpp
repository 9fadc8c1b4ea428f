#include "jobs/preview_sheet.hpp"

#include "core/error.hpp"
#include "core/time_text.hpp"
#include "filter/comparison.hpp"
#include "filter/run/runner.hpp"
#include "jobs/job_side_inputs.hpp"
#include "jobs/lead_in.hpp"
#include "jobs/scheduling.hpp"
#include "stream/side_file.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>

namespace pixelmill {
namespace {

/// Where a row's frame may lie in the input.
struct RowPlace {
    Time time{};
    std::optional<Time> latest; ///< It may be at a keyframe up to this time instead.
};

std::vector<RowPlace> row_places(const SheetOptions& options, const SourceInfo& source) {
    std::vector<RowPlace> places;
    for (const Time time : options.times)
        places.push_back({time});
    if (!places.empty())
        return places;

    const double rate = source.frame_rate.value();
    const Time duration = source.duration.value_or(Time{});
    const int count =
        static_cast<int>(std::clamp<double>(std::round(to_seconds(duration) * rate), 1, options.count));
    const Time part = duration / count;
    const bool has_room = to_seconds(part) * rate >= 4;
    for (int row = 0; row < count; ++row)
        places.push_back(has_room ? RowPlace{row * part + part / 4, row * part + part * 3 / 4}
                                  : RowPlace{row * part});
    return places;
}

VideoFormat row_format(const VideoFormat& offered, int most_width) {
    VideoFormat format = offered.in_square_pixels();
    if (format.size.width > most_width)
        format.size = {most_width, std::max(static_cast<int>(std::lround(most_width / offered.shape())), 1)};
    format.field_order = FieldOrder::progressive;
    return format.stored_as(offered.pixels.has_alpha() ? pixels::rgba8 : pixels::bgr8);
}

/// The rows have the same pixels. Where one is narrower than another, the rest is black.
Frame stacked(const std::vector<Frame>& rows) {
    VideoFormat format = rows.front().format;
    format.size = {};
    for (const Frame& row : rows)
        format.size = {std::max(format.size.width, row.format.size.width),
                       format.size.height + row.format.size.height};
    require_frame_size(format.size, "the sheet");
    Frame sheet = FramePool().make(format);
    std::memset(sheet.planes[0].data, 0, packed_bytes(format));
    Frame place = sheet;
    for (const Frame& row : rows) {
        if (row.format.pixels != format.pixels)
            throw Error("only a part of the input has alpha, so its frames do not fit on one sheet");
        copy_pixels(row, place);
        place.planes[0].data += std::ptrdiff_t{place.planes[0].stride} * row.format.size.height;
    }
    return sheet;
}

class SheetRows {
public:
    SheetRows(const Engine& engine, const Job& job, const SourceInfo& source, int width)
        : engine_(engine), job_(job), width_(width) {
        if (!source.first_format)
            return;
        JobSideInputs side_inputs(engine, job, source);
        const PlanFacts facts =
            facts_of(*make_plan(engine, request_for(*source.first_format, source, side_inputs)));
        for (const Notice& notice : facts.notices)
            notice.log(source.name);
        constexpr int frames_for_state = 8;
        const int earlier_frames = facts.earlier_frames + (facts.recursions > 0 ? frames_for_state : 0);
        lead_ = from_seconds(earlier_frames / source.frame_rate.value());
        later_frames_ = facts.later_frames;
    }

    [[nodiscard]] Frame at(const RowPlace& place, int decoder_threads, const std::stop_token& stop) const {
        Job part = job_;
        part.input.start = std::max(place.time - lead_, Time{});
        part.input.latest_start = place.latest;
        part.input.decoder_threads = decoder_threads;
        return from(*open_job_input(part, stop), place.latest ? std::nullopt : std::optional(place.time),
                    stop);
    }

    /// Shows the frame at `time`. Without one, it is the first that has the frames which filters look back
    /// at.
    [[nodiscard]] Frame from(Source& source, std::optional<Time> time, const std::stop_token& stop) const {
        const SourceInfo& info = source.info();
        const auto is_due = [&](const Frame& frame) {
            return frame.properties.input_time() + time_tolerance >= time;
        };
        std::vector<Frame> frames;
        std::int64_t index = 0;
        while (std::ranges::count_if(frames, is_due) <= later_frames_) {
            std::optional<Frame> frame = next_frame_of(source, stop);
            if (!frame || (!frames.empty() && frame->format != frames.front().format))
                break;
            place_in_source(frame->properties, info);
            if (frames.empty()) {
                index = frames_before(job_, info, stop, frame->properties.time);
                time = time.value_or(frame->properties.input_time() + lead_);
            }
            frame->properties.index = index++;
            frames.push_back(std::move(*frame));
        }
        if (frames.empty())
            throw Error("{} holds no frames", info.name);

        JobSideInputs side_inputs(engine_, job_, info, stop);
        const std::vector<Frame> results =
            apply(engine_, request_for(frames.front().format, info, side_inputs), frames);
        if (results.empty())
            throw Error("the filters give no frame at {:.2f} s of {}", to_seconds(time.value()), info.name);
        return *std::find_if(results.begin(), std::prev(results.end()), is_due);
    }

private:
    [[nodiscard]] PlanRequest request_for(const VideoFormat& input, const SourceInfo& source,
                                          JobSideInputs& side_inputs) const {
        return {
            .input = input,
            .chain = job_.chain,
            .outputs = {[width = width_](const VideoFormat& offered) { return row_format(offered, width); }},
            .stream_name = source.name,
            .load_subtitles = source.load_subtitles,
            .open_side_input = side_inputs.opener(),
            .frame_rate = source.frame_rate};
    }

    const Engine& engine_;
    const Job& job_;
    const int width_;
    Time lead_{}; ///< How long before a row's frame the filters must start.
    int later_frames_ = 0;
};

} // namespace

void write_preview_sheet(const EngineAccess& engine, Job job, const SheetOptions& options,
                         const std::stop_token& stop) {
    // Without an output, a picture's colours are converted to sRGB, which the sheet is in.
    OutputOptions output = std::exchange(job.output, {.location = "null"});
    const std::unique_ptr<Source> source = open_job_input(job, stop);
    const SourceInfo& info = source->info();
    const bool seeks = can_read_again(job, info);
    if (!seeks && !options.times.empty())
        throw UsageError("--at needs a file, since {} can be read only once", info.name);
    const std::vector<RowPlace> places = seeks ? row_places(options, info) : std::vector<RowPlace>(1);

    job.chain.push_back(comparison_filter());
    if (places.size() > 1 || !options.times.empty())
        job.chain.push_back(Filter::parse("text text=%T.{ms} clock=play anchor=bottom-left"));
    output.masked = true; // The input's thumbnails do not belong to the sheet in any case.
    SourceInfo sheet_info = info;
    sheet_info.picture.reset();
    const std::unique_ptr<Sink> sink = open_output(output, sheet_info);

    const SheetRows sheet(engine(), job, info, options.width);
    std::vector<Frame> rows(places.size());
    if (places.size() == 1 && options.times.empty()) {
        rows[0] = sheet.from(*source, std::nullopt, stop);
    } else {
        const int workers = std::min(job.cores, static_cast<int>(places.size()));
        // The last rows come first, since they take longest where keyframes are rare.
        std::atomic<std::ptrdiff_t> left = std::ssize(places);
        parallel_for(workers, stop, [&](int /*worker*/, const std::stop_token& worker_stop) {
            for (std::ptrdiff_t row = 0; !worker_stop.stop_requested() && (row = --left) >= 0;)
                rows[row] = sheet.at(places[row], job.cores / workers, worker_stop);
        });
    }
    if (!stop.stop_requested())
        write_picture(engine(), stacked(rows), *sink);
}

void write_picture(const Engine& engine, const Frame& picture, Sink& sink) {
    const auto accept = [&](const VideoFormat& offered) { return sink.accept(offered); };
    sink.write(apply(engine, {.input = picture.format, .outputs = {accept}}, {picture}).at(0));
    sink.finish();
}

} // namespace pixelmill
