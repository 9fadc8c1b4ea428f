#include "stream/files/recipe.hpp"

#include "core/error.hpp"
#include "core/fingerprint.hpp"
#include "core/json.hpp"
#include "filter/file/filter_file.hpp"

#include <nlohmann/json.hpp>

#include <fstream>

namespace pixelmill {
namespace {

namespace fs = std::filesystem;

/// Reads `pieces` pieces, evenly spread. A file that is no longer than them is read whole.
std::string fingerprint_pieces(const fs::path& path, std::uintmax_t pieces) {
    constexpr std::uintmax_t piece_bytes = 16 << 10;
    std::error_code failure;
    const std::uintmax_t size = file_size(path, failure);
    if (failure)
        throw Error("cannot read {}: {}", path.string(), failure.message());

    pieces = std::min(pieces, size / piece_bytes + 1);
    std::ifstream file(path, std::ios::binary);
    std::string print = std::to_string(size);
    std::string piece(std::min(size, piece_bytes), '\0');
    for (std::uintmax_t i = 0; i < pieces; ++i) {
        file.seekg(
            static_cast<std::streamoff>((size - piece.size()) * i / std::max<std::uintmax_t>(1, pieces - 1)));
        if (!file.read(piece.data(), std::ssize(piece)))
            throw Error("cannot read {}: {}", path.string(), errno_text());
        print = fingerprint_of(print.append(piece));
    }
    return print;
}

nlohmann::json describe_filter(const Filter& filter) {
    constexpr std::uintmax_t whole = UINT32_MAX;
    // A built-in goes by its name, so that results outlast a release that edits its code.
    const FilterFile& file = filter.file();
    std::vector<std::string> files;
    if (file.built_in)
        files.push_back(filter.name());
    else
        for (const auto& [name, text] : file.source.files)
            files.push_back(fingerprint_of(text));
    auto values = filter.given();
    for (const Parameter& parameter : file.parameters)
        if (std::error_code absent; parameter.kind == Parameter::Kind::file && filter.value(parameter.name) &&
                                    is_regular_file(filter.path(parameter.name), absent))
            values[parameter.name] = fingerprint_pieces(filter.path(parameter.name), whole);
    for (auto& [key, value] : values)
        value = fingerprint_of(value);
    return {files, values};
}

} // namespace

std::string sample_of(const fs::path& file) {
    return fingerprint_pieces(file, 16);
}

std::string recipe_of(const Task& task) {
    const auto& [input, output] = std::tie(task.input, task.output);
    const fs::path file = input.location;
    const auto nanoseconds = [](std::optional<Time> time) { return time.value_or(Time{}).count(); };
    auto recipe =
        nlohmann::json::array({sample_of(file), last_write_time(file).time_since_epoch().count(),
                               fingerprint_of(file.filename().string()), input.format, input.options,
                               nanoseconds(input.start), nanoseconds(input.duration), task.fps.value_or(0),
                               output.format, output.codec, output.encoder_options});
    for (const Filter& filter : task.chain)
        recipe.push_back(describe_filter(filter));
    return fingerprint_of(json_text(recipe));
}

} // namespace pixelmill
