#include "filter/check/validation.hpp"

#include "core/error.hpp"
#include "filter/builtin/filter_setup.hpp"
#include "filter/dependencies.hpp"
#include "filter/parse/filter_file.hpp"

namespace pixelmill {
namespace {

std::array<VideoFormat, 2> two_unlike_inputs() {
    return {VideoFormat{.size = {640, 360}}.stored_as(pixels::yuv420),
            VideoFormat{.size = {398, 502}}.stored_as(pixels::yuv420)};
}

} // namespace

void validate_chain(const Chain& chain, const PictureLoader& load_picture,
                    const SubtitleLoader& load_subtitles) {
    ChainValidator validator(load_picture, load_subtitles);
    for (const Filter& filter : chain)
        validator.add(filter);
}

ChainValidator::ChainValidator(PictureLoader load_picture, SubtitleLoader load_subtitles)
    : load_picture_(std::move(load_picture)), load_subtitles_(std::move(load_subtitles)),
      pictures_(two_unlike_inputs()) {}

// The chain is set up for two inputs of different sizes and shapes. If both have the same width or height at
// some filter, that side does not depend on the input, so a SizeError about it would occur for every input.
void ChainValidator::add(const Filter& filter) {
    const bool fixed_width = pictures_[0].size.width == pictures_[1].size.width;
    const bool fixed_height = pictures_[0].size.height == pictures_[1].size.height;
    try {
        for (const Dependency& file : dependencies_of(filter))
            if (file.side_input && filter.file().short_form())
                load_picture_(file.path);
        for (VideoFormat& picture : pictures_)
            picture = set_up_filter(filter, {.input = picture, .load_subtitles = load_subtitles_}).result;
        if (filter.file().shader) // Its size may depend on the shaders beside it.
            pictures_ = two_unlike_inputs();
    } catch (const SizeError& error) {
        if (error.side == SizeError::Side::width ? fixed_width : fixed_height)
            throw UsageError("{}: {}", filter.name(), error.what());
        pictures_ = two_unlike_inputs(); // Nothing is known about the size after this filter.
    } catch (const Error& error) {
        throw UsageError("{}: {}", filter.name(), error.what());
    }
}

} // namespace pixelmill
