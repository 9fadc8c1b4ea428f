#include "av/container_info.hpp"
#include "av/input/input.hpp"
#include "av/location.hpp"
#include "av/url.hpp"
#include "core/error.hpp"
#include "core/machine.hpp"
#include "core/text.hpp"
#include "pictures/picture_source.hpp"

extern "C" {
#include <libavutil/parseutils.h>
}

namespace pixelmill {
namespace {

std::string option_or(const InputOptions& options, const std::string& key, const char* otherwise) {
    return options.options.contains(key) ? options.options.at(key) : otherwise;
}

/// The file itself, or else the numbered files from the first that exists up to the first gap.
std::vector<std::filesystem::path> picture_files(const InputOptions& options) {
    std::error_code absent;
    const std::filesystem::path file = options.location == "-" ? "/dev/stdin" : options.location;
    if (is_regular_file(file, absent))
        return {file};
    const auto name = NumberedName::parse(options.location);
    const auto start = parse_number(option_or(options, "start_number", "0"));
    if (!name || !start || std::abs(*start) > 1e9 || exists(file, absent))
        return {};

    constexpr long numbers_tried = 10'000;
    std::vector<std::filesystem::path> files;
    for (long first = std::lround(*start), number = first; !files.empty() || number < first + numbers_tried;
         ++number)
        if (std::filesystem::is_regular_file(name->with(number), absent))
            files.emplace_back(name->with(number));
        else if (!files.empty())
            break;
    return files;
}

} // namespace

std::unique_ptr<Source> open_picture_input(const InputOptions& options) {
    const auto is_ours = [](const auto& option) {
        return one_of(option.first, {"framerate", "start_number"});
    };
    if (!options.format.empty() || !url_scheme(options.location).empty() ||
        !std::ranges::all_of(options.options, is_ours))
        return nullptr;
    std::vector<std::filesystem::path> files = picture_files(options);
    AVRational rate{};
    if (files.empty() || av_parse_video_rate(&rate, option_or(options, "framerate", "25").c_str()) < 0)
        return nullptr;

    const auto codec = make_codec_parameters();
    codec->codec_id = AV_CODEC_ID_RAWVIDEO;
    const bool standard = options.location == "-";
    return open_picture_source(
        {.name = standard ? "standard input" : options.location,
         .files = std::move(files),
         .frame_rate = to_rational(rate),
         .start = options.start,
         .duration = options.duration,
         .keep_profile = options.keep_profile,
         .threads = options.decoder_threads > 0 ? options.decoder_threads : usable_cores(),
         .pool = options.pool.value_or(FramePool()),
         .container_info = std::make_shared<ContainerInfo>(
             ContainerInfo{.video = {.codec = codec}, .file = standard ? "/dev/stdin" : options.location})});
}

} // namespace pixelmill
