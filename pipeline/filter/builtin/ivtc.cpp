// Follows the cadence of 3:2 pulldown, and gives the film's frames even times.
#include "filter/builtin/fields.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace pixelmill {
namespace {

/// More than one round of the cadence.
constexpr int cadence_frames_ahead = 6;

/// What the device has measured in a frame, as ratios that hold for any picture.
struct FieldDifferences {
    /// From -1, if the first field fits only the second field of the frame before, to 1, if it fits only the
    /// frame's own.
    double fits_own = 0;
    /// From -1, if the first field repeats that of the frame before, to 1, if the second does.
    double repeats_second = 0;
    double moves = 0; ///< From 0 to 1.

    static FieldDifferences of(const FrameWindow& window, int offset) {
        if (!window.has(offset - 1))
            return {};
        const auto balance = [](double one, double other) {
            constexpr double nothing = 1e-4;
            return std::clamp(std::log((one + nothing) / (other + nothing)), -1.0, 1.0);
        };
        // The changes of the two fields, and the first one's combing with its own and the earlier second
        // field.
        const Numbers& sums = window[offset].measured;
        const double change = std::min(sums.at(0), sums.at(1));
        constexpr double noise = 0.05;
        return {balance(sums.at(3), sums.at(2)), balance(sums.at(0), sums.at(1)), change / (change + noise)};
    }
};

/// What a frame of the video is.
struct FrameKind {
    bool joins_earlier = false; ///< Its first field is of the same picture as the field before it.
    bool whole = false;         ///< Its two fields are of one picture.
    int repeats = 0;            ///< -1 if its first field is a repeat, and 1 if its second is.
    std::size_t next = 0;       ///< The kind of the next frame, unless there is a cut.
    double handicap = 0;        ///< Keeps the cadence through a still scene.

    [[nodiscard]] bool is_video() const { return !joins_earlier && !whole; }

    [[nodiscard]] double score(const FieldDifferences& frame) const {
        if (is_video())
            return 0.2 * frame.moves - handicap;
        const auto agreement = [](int expected, double seen) {
            return expected == 0 ? -std::abs(seen) : expected * seen;
        };
        return agreement((whole ? 1 : 0) - (joins_earlier ? 1 : 0), frame.fits_own) +
               agreement(repeats, frame.repeats_second) - handicap;
    }
};

/// Pulldown turns the film's frames A, B, C and D into the first five.
constexpr std::array<FrameKind, 8> frame_kinds{{
    {.whole = true, .next = 1},                                      // AA
    {.whole = true, .next = 2},                                      // BB
    {.joins_earlier = true, .repeats = -1, .next = 3},               // BC
    {.joins_earlier = true, .next = 4},                              // CD
    {.joins_earlier = true, .whole = true, .repeats = 1, .next = 0}, // DD
    {.whole = true, .next = 5, .handicap = 0.02},                    // Progressive video,
    {.joins_earlier = true, .next = 6, .handicap = 0.02},            // the same shifted by one field,
    {.next = 7, .handicap = 0.02},                                   // and interlaced video.
}};

/// The kind of a frame, and how it follows the one before.
struct CadenceStep {
    std::size_t kind = 0;
    bool after_cut = true;

    [[nodiscard]] bool joins_earlier() const { return !after_cut && frame_kinds.at(kind).joins_earlier; }
};

/// The likeliest steps from the window's own frame on, by Viterbi's algorithm.
std::vector<CadenceStep> likeliest_steps(const FrameWindow& window, std::optional<std::size_t> kind_before) {
    struct Path {
        double score = -HUGE_VAL;
        std::vector<CadenceStep> steps;
    };
    constexpr double cost_of_cut = 1;
    std::array<Path, frame_kinds.size()> paths;
    paths.at(kind_before.value_or(0)).score = 0;
    for (int offset = 0; window.has(offset); ++offset) {
        const FieldDifferences frame = FieldDifferences::of(window, offset);
        const auto before = std::exchange(paths, {});
        const auto consider = [&](const Path& from, CadenceStep step, double score) {
            if (Path& path = paths.at(step.kind); from.score + score > path.score) {
                path = {from.score + score, from.steps};
                path.steps.push_back(step);
            }
        };
        for (std::size_t kind = 0; kind < before.size() && (kind_before || offset > 0); ++kind) {
            const std::size_t next = frame_kinds.at(kind).next;
            consider(before.at(kind), {next, false}, frame_kinds.at(next).score(frame));
        }
        // After a cut, a frame of any kind looks like AA: nothing in it fits or repeats the frame before.
        const Path& best = *std::ranges::max_element(before, {}, &Path::score);
        for (std::size_t kind = 0; kind < before.size(); ++kind)
            consider(best, {kind, true}, frame_kinds[0].score(frame) - cost_of_cut);
    }
    return std::ranges::max_element(paths, {}, &Path::score)->steps;
}

/// Gives each picture the next of the even times. A cut may leave the film's frames a little early or late on
/// that clock. So that the audio stays in step, one is left out or repeated once that passes a limit.
class FilmClock {
public:
    /// How many fields late a picture may be, and how many early before it is repeated.
    struct Limits {
        double late = 0;
        double early = 0;
    };

    FilmClock(Time start, double field_seconds) : start_(start), field_seconds_(field_seconds) {}

    [[nodiscard]] Time fields(double count) const { return from_seconds(count * field_seconds_); }
    [[nodiscard]] Time next() const {
        return start_ + fields(fields_per_frame * static_cast<double>(frames_));
    }

    /// Adds the picture, whose time in the video is `due`, as often as the clock needs it.
    void place(RetimedFrame picture, Time due, Limits limits, std::vector<RetimedFrame>& frames) {
        for (bool wanted = next() - due <= fields(limits.late); wanted;
             wanted = due - next() > fields(limits.early - fields_per_frame)) {
            picture.time = next();
            picture.duration = fields(fields_per_frame);
            frames.push_back(picture);
            ++frames_;
        }
    }

private:
    static constexpr double fields_per_frame = 2.5;

    Time start_;
    double field_seconds_;
    std::int64_t frames_ = 0;
};

class InverseTelecine {
public:
    InverseTelecine(FieldPictures pictures, Rational frame_rate)
        : pictures_(pictures), frame_rate_(frame_rate) {}

    std::vector<RetimedFrame> operator()(const FrameWindow& window) {
        constexpr FilmClock::Limits for_film{3.25, 4.75};
        constexpr FilmClock::Limits for_video{0.75, 4.75};     // Each time gets the field nearest to it.
        constexpr FilmClock::Limits for_leftover{-2.25, 4.75}; // Such a field only makes up for lost time.

        const std::vector<CadenceStep> steps = likeliest_steps(window, kind_before_);
        kind_before_ = steps[0].kind;
        const FrameKind& kind = frame_kinds.at(steps[0].kind);
        const Time time = window[0].properties.time;
        FilmClock& clock = clock_for(window[0].properties);

        // A cut between two fields, or a flash, can break a match that the cadence promises.
        constexpr double clear_mismatch = 0.9;
        const double fits_own = FieldDifferences::of(window, 0).fits_own;
        const bool whole = kind.whole && fits_own > -clear_mismatch;
        const bool joins_earlier = steps[0].joins_earlier() && fits_own < clear_mismatch;
        const bool joins_later = steps.size() > 1 && steps[1].joins_earlier();
        const bool alone = !window.has(-1) && !window.has(1);
        const FilmClock::Limits for_field = kind.is_video() || alone ? for_video : for_leftover;

        std::vector<RetimedFrame> frames;
        if (whole)
            clock.place(pictures_.woven(0), time, for_film, frames);
        else if (!joins_earlier)
            clock.place(pictures_.interpolated(window, false), time, for_field, frames);
        else if (kind.repeats >= 0)
            clock.place(pictures_.woven(-1), time - clock.fields(1), for_film, frames);
        if (!whole && !joins_later)
            clock.place(pictures_.interpolated(window, true), time + clock.fields(1), for_field, frames);
        return frames;
    }

private:
    /// A long gap in the video starts a new clock, and is not filled with frames.
    FilmClock& clock_for(const FrameProperties& frame) {
        constexpr double longest_gap = 12;
        constexpr double shortest_frame = 1e-3;
        if (!clock_ || frame.time - clock_->next() > clock_->fields(longest_gap)) {
            const double seconds = frame_rate_.num > 0 ? 1 / frame_rate_.value() : to_seconds(frame.duration);
            clock_.emplace(frame.time, std::max(seconds, shortest_frame) / 2);
        }
        return *clock_;
    }

    FieldPictures pictures_;
    Rational frame_rate_;
    std::optional<std::size_t> kind_before_;
    std::optional<FilmClock> clock_;
};

} // namespace

void host::ivtc(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const FieldPictures pictures(chosen_field_order(filter, context.input.field_order));
    const Size size = context.input.size;
    setup.passes = {{.function = "compare_fields",
                     .size = {size.width, std::max(size.height / 2 - 2, 1)},
                     .measures = true}};
    setup.set("first_parity", pictures.first_parity());
    setup.suits_planes = true;
    add_field_pass(context,
                   {.rate = {4, 5},
                    .earlier_frames = 1,
                    .later_frames = cadence_frames_ahead,
                    .recursive = true,
                    .decide = InverseTelecine(pictures, context.frame_rate)},
                   setup);
}

} // namespace pixelmill
