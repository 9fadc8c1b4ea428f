#include "filter/side_input.hpp"

#include "core/no_signal.hpp"
#include "core/text.hpp"
#include "core/url_text.hpp"
#include "filter/parse/filter_file.hpp"

namespace pixelmill {
namespace {

class FixedPicture final : public SideInput {
public:
    explicit FixedPicture(Frame frame) : frame_(std::move(frame)) {}

    [[nodiscard]] Kind kind() const override { return Kind::still; }
    [[nodiscard]] VideoFormat format() const override { return frame_.format; }
    Frame frame_at(Time /*time*/, const std::stop_token& /*stop*/) override { return frame_; }

private:
    const Frame frame_;
};

} // namespace

SideInputAddress SideInputAddress::of(std::string_view value, const std::filesystem::path& folder) {
    constexpr std::string_view stream_prefix = "stream:";
    if (value.starts_with(stream_prefix))
        return {Kind::stream, std::string(value.substr(stream_prefix.size()))};
    if (!url_scheme(value).empty() || value.starts_with("test:") || value.starts_with("/dev/video") ||
        value.starts_with("/dev/v4l/"))
        return {Kind::url, std::string(value)};
    return {Kind::file, folder / value};
}

std::string SideInputAddress::shown() const {
    if (kind == Kind::stream)
        return "stream:" + location;
    return url_scheme(location).empty() && !is_mistyped_url(location) ? location : "a URL";
}

std::vector<SideInputAddress> side_inputs_of(const Filter& filter, const std::string& key) {
    const Parameter* parameter = filter.file().parameter(key);
    const std::string value = filter.value(key).value_or("");
    if (!parameter && (filter.setting(key) || key.starts_with("-D") || parse_number(value)))
        return {};

    std::vector<SideInputAddress> inputs;
    for (const std::string_view name :
         parameter ? parameter->pictures(value) : std::vector<std::string_view>{value}) {
        SideInputAddress input = SideInputAddress::of(name, filter.folder());
        input.loop = filter.loops();
        std::error_code absent;
        if (parameter || input.kind != SideInputAddress::Kind::file ||
            std::filesystem::is_regular_file(input.location, absent))
            inputs.push_back(std::move(input));
    }
    return inputs;
}

std::vector<SideInputAddress> side_inputs_of(const Chain& chain) {
    std::vector<SideInputAddress> inputs;
    for (const Filter& filter : chain)
        for (const std::string& key : filter.keys())
            std::ranges::move(side_inputs_of(filter, key), std::back_inserter(inputs));
    return inputs;
}

SideInputOpener stand_in_opener(PictureLoader load_picture) {
    return [load_picture = std::move(load_picture)](const SideInputAddress& address) {
        return std::make_shared<FixedPicture>(address.kind == SideInputAddress::Kind::file
                                                  ? load_picture(address.location)
                                                  : no_signal_picture(guessed_camera_format()));
    };
}

} // namespace pixelmill
