#include "filter/builtin/cube_file.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

#include <algorithm>
#include <cmath>

namespace pixelmill {
namespace {

template <std::size_t count>
std::array<float, count> read_cube_numbers(std::string_view text) {
    constexpr double largest = 1e6;
    const std::string_view whole = text;
    std::array<float, count> numbers{};
    for (float& number : numbers) {
        const auto value = parse_number(take_word(text));
        if (!value || std::abs(*value) > largest || (&number == &numbers.back() && !text.empty()))
            throw UsageError("expected {} number{}, not '{:.60}'", count, count == 1 ? "" : "s", whole);
        number = static_cast<float>(*value);
    }
    return numbers;
}

class CubeReader {
public:
    void read_line(std::string_view line) {
        line = trimmed(line.substr(0, line.find('#')));
        if (line.empty())
            return;
        if (std::isalpha(static_cast<unsigned char>(line[0])))
            read_keyword(line);
        else
            add_point(read_cube_numbers<3>(line));
    }

    CubeFile finish() {
        if (expected() == 0)
            throw UsageError("there is no LUT_3D_SIZE or LUT_1D_SIZE line; is this a .cube file?");
        if (count() != expected())
            throw UsageError("the file ends after {} of its {} points", count(), expected());
        // DOMAIN_MIN and DOMAIN_MAX describe the input of the file, so of its first table.
        CubeFile::Table& first = file_.curves.size ? file_.curves : file_.cube;
        first.low = domain_low_.value_or(first.low);
        first.high = domain_high_.value_or(first.high);
        for (const CubeFile::Table* table : {&file_.curves, &file_.cube})
            if (!std::ranges::equal(table->low, table->high, std::less()))
                throw UsageError("the input range does not end above its start");
        return std::move(file_);
    }

private:
    /// Other keywords, such as TITLE, say nothing about the numbers.
    void read_keyword(std::string_view rest) {
        const std::string_view keyword = take_word(rest);
        CubeFile::Table& table = keyword.starts_with("LUT_1D") ? file_.curves : file_.cube;
        if (keyword == "LUT_1D_SIZE" || keyword == "LUT_3D_SIZE") {
            const int most = &table == &file_.cube ? CubeFile::max_cube_points : CubeFile::max_curve_points;
            const float size = read_cube_numbers<1>(rest)[0];
            if (size < 2 || size > most || size != std::floor(size))
                throw UsageError("{} {} is outside the limit of 2 to {} points", keyword, size, most);
            if (table.size || !file_.cube.points.empty())
                throw UsageError("{} comes twice, or after the points", keyword);
            table.size = static_cast<int>(size);
        } else if (keyword == "LUT_1D_INPUT_RANGE" || keyword == "LUT_3D_INPUT_RANGE") {
            const auto [low, high] = read_cube_numbers<2>(rest);
            table.low.fill(low);
            table.high.fill(high);
        } else if (keyword == "DOMAIN_MIN" || keyword == "DOMAIN_MAX") {
            (keyword == "DOMAIN_MIN" ? domain_low_ : domain_high_) = read_cube_numbers<3>(rest);
        }
    }

    void add_point(const CubeFile::Triple& point) {
        if (expected() == 0)
            throw UsageError("a point comes before LUT_3D_SIZE or LUT_1D_SIZE");
        if (count() == expected())
            throw UsageError("there are more points than the {} that the size announces", expected());
        (std::ssize(file_.curves.points) < file_.curves.size ? file_.curves : file_.cube)
            .points.push_back(point);
    }

    [[nodiscard]] std::size_t count() const { return file_.curves.points.size() + file_.cube.points.size(); }
    [[nodiscard]] std::size_t expected() const {
        return file_.curves.size + file_.cube.size * file_.cube.size * file_.cube.size;
    }

    CubeFile file_;
    std::optional<CubeFile::Triple> domain_low_;
    std::optional<CubeFile::Triple> domain_high_;
};

} // namespace

CubeFile CubeFile::parse(std::string_view text, const std::string& name) {
    CubeReader reader;
    std::size_t line = 0;
    try {
        while (!text.empty()) {
            const std::size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
            ++line;
            reader.read_line(text.substr(0, length));
            text.remove_prefix(length);
        }
        return reader.finish();
    } catch (const UsageError& error) {
        throw UsageError("{}:{}: {}", name, line, error.what());
    }
}

} // namespace pixelmill
