#include "core/box_list.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "filter/builtin/filter_setup.hpp"
#include "filter/builtin/polygon.hpp"
#include "filter/dependencies.hpp"
#include "filter/parse/filter_file.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

namespace pixelmill {
namespace {

/// The smallest rectangle around some pixels.
struct MaskBounds {
    int left = max_frame_side, top = max_frame_side, right = 0, bottom = 0;

    void add(int row, int first, int end) {
        *this = {std::min(left, first), std::min(top, row), std::max(right, end), std::max(bottom, row + 1)};
    }
};

struct MaskCover {
    Bytes bits; ///< As mask.cl describes them.
    MaskBounds bounds;
    int longest_side = 0; ///< Of any one polygon.
};

/// Pixels that share a chroma sample are covered together, or the others would show the hidden ones' colour.
/// So are those that this colour has spread to.
MaskCover cover_polygons(const std::vector<Polygon>& polygons, const VideoFormat& format) {
    const auto [width, height] = format.size;
    const int columns = 1 << format.pixels.chroma_shift_x;
    const int rows = !format.pixels.chroma_shift_y                   ? 1
                     : format.field_order == FieldOrder::progressive ? 2
                                                                     : 4;
    const Size spread = format.colour_spread;
    const std::size_t stride = (width + 31) / 32 * sizeof(std::uint32_t);

    MaskCover cover{Bytes(stride * height)};
    for (const Polygon& polygon : polygons) {
        MaskBounds own;
        scan_polygon(polygon, format.size, [&](int row, int first, int end) {
            first = std::max(first - spread.width, 0) / columns * columns;
            end = std::min(end + spread.width, format.size.width);
            end += end % columns;
            const int top = std::max(row - spread.height, 0) / rows * rows;
            const int bottom = std::min(((row + spread.height) / rows + 1) * rows, format.size.height);
            for (int y = top; y < bottom; ++y) {
                for (int x = first; x < end; ++x)
                    cover.bits[y * stride + x / 8] |= 1 << x % 8;
                own.add(y, first, end);
                cover.bounds.add(y, first, end);
            }
        });
        cover.longest_side = std::max({cover.longest_side, own.right - own.left, own.bottom - own.top});
    }
    return cover;
}

/// The squares that a pixelated or blurred mask is averaged over.
struct MaskCells {
    static constexpr int smallest = 16;

    static int parts(int length, int part) { return (length + part - 1) / part; }

    MaskCells() = default;
    MaskCells(const MaskCover& cover, int across_longest)
        : left(cover.bounds.left), top(cover.bounds.top),
          side(std::max(parts(cover.longest_side, across_longest), smallest)),
          count{parts(cover.bounds.right - left, side), parts(cover.bounds.bottom - top, side)} {}

    int left = 0;
    int top = 0;
    int side = smallest;
    Size count; ///< 0 by 0 where there are none.
};

void average_in(Size strips, Size cells, Size picture, FilterSetup& setup) {
    setup.passes = {{"strips", strips, Texel::rgba16}, {"averages", cells}, {"obscure", picture}};
    setup.passes[0].subsampling = setup.passes[1].subsampling = {1, 1};
}

/// The latest file is kept, since each segment of a job plans its chain again.
std::shared_ptr<const BoxList> read_box_file(const std::filesystem::path& path) try {
    static std::mutex mutex;
    static std::pair<std::string, std::shared_ptr<const BoxList>> latest;
    const std::scoped_lock lock(mutex);
    if (const std::string key = path.native() + state_of_files({path}); key != latest.first)
        latest = {key, std::make_shared<const BoxList>(read_text_file(path, 256 << 20))};
    return latest.second;
} catch (const UsageError& error) {
    throw UsageError("{}: {}", path.string(), error.what());
}

/// Works out what a mask with boxes covers in each frame.
class MovingMask {
public:
    MovingMask(const Filter& filter, VideoFormat format, std::vector<Polygon> fixed)
        : format_(std::move(format)), fixed_(std::move(fixed)), path_(filter.path("boxes")),
          list_(filter.value("boxes") == "posted" ? nullptr : read_box_file(path_)),
          hold_(from_seconds(filter.number("hold"))), margin_(filter.number("margin")),
          cells_across_(int_value(filter, "cells")) {}

    const MaskCover& cover(const FrameContext& frame) {
        if (auto boxes = boxes_of(frame); cover_.bits.empty() || boxes != boxes_)
            update(std::move(boxes));
        return cover_;
    }

    const MaskCells& cells(const FrameContext& frame) {
        cover(frame);
        return cells_;
    }

private:
    /// Nothing if they have not come.
    [[nodiscard]] std::optional<std::vector<Box>> boxes_of(const FrameContext& frame) const {
        if (!list_ || frame.placeholder)
            return frame.boxes ? std::optional(*frame.boxes) : std::nullopt;
        // The file need not cover the frames from before `--start`, which are only for filters that look
        // back.
        if (auto boxes = list_->boxes_of(frame, hold_); boxes || frame.time < Time{})
            return boxes;
        throw Error("mask: {} has no line for frame {}, at {:.3f} s", path_.string(), frame.index,
                    to_seconds(frame.input_time()));
    }

    void update(std::optional<std::vector<Box>> boxes) {
        boxes_ = std::move(boxes);
        std::vector<Polygon> polygons = fixed_;
        for (const Box& box : boxes_.value_or(std::vector<Box>())) {
            const auto span = [&](double start, double length, int pixels) {
                return std::pair(std::max(start - margin_ * length, 0.0) * pixels,
                                 std::min(start + (1 + margin_) * length, 1.0) * pixels);
            };
            const auto [left, right] = span(box.x, box.width, format_.size.width);
            const auto [top, bottom] = span(box.y, box.height, format_.size.height);
            if (left < right && top < bottom)
                polygons.push_back({{left, top}, {right, top}, {right, bottom}, {left, bottom}});
        }
        cover_ = cover_polygons(polygons, format_);
        cells_ = boxes_ && cover_.longest_side > 0 ? MaskCells(cover_, cells_across_) : MaskCells();
        if (!boxes_)
            std::ranges::fill(cover_.bits, 0xff);
    }

    const VideoFormat format_;
    const std::vector<Polygon> fixed_;
    const std::filesystem::path path_;
    const std::shared_ptr<const BoxList> list_; ///< Null for posted boxes.
    const Time hold_;
    const double margin_;
    const int cells_across_;

    std::optional<std::vector<Box>> boxes_;
    MaskCover cover_;
    MaskCells cells_;
};

void set_up_moving_mask(const std::shared_ptr<MovingMask>& mask, bool solid, Size size, FilterSetup& setup) {
    setup.values["covered"] = [mask](const FrameContext& frame) { return mask->cover(frame).bits; };
    if (solid)
        return;
    // The passes are large enough for the smallest cells all over the picture.
    const Size most{MaskCells::parts(size.width, MaskCells::smallest),
                    MaskCells::parts(size.height, MaskCells::smallest)};
    average_in({size.width, most.height}, most, size, setup);
    setup.values["corner"] = [mask](const FrameContext& frame) {
        const MaskCells& cells = mask->cells(frame);
        return numbers_of(cells.left, cells.top);
    };
    setup.values["cell"] = [mask](const FrameContext& frame) { return numbers_of(mask->cells(frame).side); };
    // One cell more than is covered, since a blur reads a cell's neighbours.
    setup.values["last_cell"] = [mask](const FrameContext& frame) {
        const Size count = mask->cells(frame).count;
        return count.width > 0 ? numbers_of(count.width, count.height) : numbers_of(-1, -1);
    };
}

} // namespace

void host::mask(const Filter& filter, const FilterContext& context, FilterSetup& setup) {
    const Size size = context.input.size;
    const bool moves = filter.value("boxes") != "";
    const bool solid = filter.value("style") == "solid";
    if (!moves && filter.value("polygon") == "")
        throw UsageError("give polygon= the x,y of three or more corners, or boxes= a file");
    auto polygons = read_polygons(filter, "polygon", size);
    setup.passes = {{"solid", size}};
    setup.set("blurred", filter.value("style") == "blur");
    if (moves)
        return set_up_moving_mask(std::make_shared<MovingMask>(filter, context.input, std::move(polygons)),
                                  solid, size, setup);

    const MaskCover cover = cover_polygons(polygons, context.input);
    setup.values["covered"] = cover.bits;
    if (solid || cover.longest_side == 0)
        return;
    const MaskCells cells(cover, int_value(filter, "cells"));
    average_in({std::min(cells.count.width * cells.side, size.width - cells.left), cells.count.height},
               cells.count, size, setup);
    setup.values["corner"] = numbers_of(cells.left, cells.top);
    setup.set("cell", cells.side);
    setup.values["last_cell"] = numbers_of(cells.count.width - 1, cells.count.height - 1);
}

} // namespace pixelmill
