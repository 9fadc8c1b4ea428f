#include "filter/plan/kernel_roles.hpp"

#include "core/text.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

bool is_image(const Argument& argument) {
    return argument.type == "image2d_t" || argument.type == "pm_image";
}

/// What a pointer of this type holds, if it can be a picture of so many channels.
std::optional<Texel> buffer_texel(const Argument& argument, int channels, bool stated) {
    static const std::map<std::string_view, Texel> vectors{{"uchar4", Texel::rgba8},
                                                           {"char4", Texel::rgba8},
                                                           {"ushort4", Texel::rgba16},
                                                           {"float4", Texel::rgba_float},
                                                           {"int4", Texel::rgba_int},
                                                           {"uint4", Texel::rgba_int},
                                                           // A vector of three takes the room of four.
                                                           {"uchar3", Texel::rgba8},
                                                           {"char3", Texel::rgba8},
                                                           {"ushort3", Texel::rgba16},
                                                           {"float3", Texel::rgba_float}};
    const std::string& type = argument.type;
    if (argument.space != Argument::Space::global || Sizes().named(argument.name))
        return std::nullopt;
    if (const auto texel = vectors.find(type); texel != vectors.end())
        return texel->second;
    if (type == "int" || type == "uint")
        return channels == 1 ? Texel::grey_int : Texel::rgba8;
    if (type == "float" && stated && channels != 3)
        return channels == 1 ? Texel::grey_float : Texel::rgba_float;
    // A struct is taken for a pixel of bytes only where the user has said how many.
    if (type == "uchar" || type == "char" || (stated && !NumberType::named(type)))
        return channels == 1 ? Texel::grey8 : channels == 3 ? Texel::rgb8 : Texel::rgba8;
    return std::nullopt;
}

bool is_written(const Argument& argument) {
    return argument.type == "pm_image" ? argument.is_volatile : argument.writable;
}

bool sounds_like_output(const std::string& name) {
    const std::string word = lower_case(name);
    return word.starts_with("out") || word.starts_with("dst") || word.starts_with("dest");
}

bool is_wide_integer(const Argument& argument) {
    return argument.type == "int" || argument.type.ends_with("int4");
}

/// The arguments that are pictures.
std::map<std::string, Layout> find_pictures(const Signature& signature, Layout images, const Filter& filter,
                                            const FilterSetup& setup) {
    const Channels channels = filter.channels();
    std::map<std::string, Layout> pictures;
    std::map<std::string, Layout> int_buffers;
    for (const Argument& argument : signature) {
        const std::string& name = argument.name;
        auto texel = buffer_texel(argument, channels.planar_input ? 1 : channels.input, channels.stated);
        if (!texel && is_written(argument))
            texel = buffer_texel(argument, channels.planar_output ? 1 : channels.output, channels.stated);
        const bool may_be_table = is_wide_integer(argument) && !sounds_like_output(name) &&
                                  name != filter.file().input && name != filter.file().output;
        if (is_image(argument))
            pictures[name] = images;
        else if (texel && !filter.value(name) && !setup.values.contains(name) && !filter.file().buffer(name))
            (may_be_table ? int_buffers : pictures)[name] = {*texel, Storage::packed};
    }
    // Beside pictures of another type, an `int *` or `int4 *` is a table whose value the user has forgotten.
    const auto is_other_picture = [&](const Argument& argument) {
        return !is_wide_integer(argument) && pictures.contains(argument.name);
    };
    if (std::ranges::none_of(signature, is_other_picture))
        pictures.merge(int_buffers);
    return pictures;
}

std::vector<std::size_t> counts_of(const cl::NDRange& range) {
    return {range.get(), range.get() + range.dimensions()};
}

} // namespace

KernelRoles::KernelRoles(const KernelProgram& program, const Filter& filter, const FilterSetup& setup,
                         const FilterSetup::Pass& pass)
    : kernel(program.kernel_name(pass.function)), signature(program.program->kernels.at(kernel).signature),
      launch(pass.launch) {
    const FilterFile& file = filter.file();
    for (Argument& argument : signature)
        argument.type = file.outline.plain_type(argument.type);
    pictures = find_pictures(signature, program.images, filter, setup);

    std::vector<const Argument*> read;
    std::vector<const Argument*> written;
    for (const Argument& argument : signature) {
        if (!pictures.contains(argument.name))
            continue;
        const bool has_value = filter.value(argument.name) || setup.values.contains(argument.name);
        const bool names_a_pass =
            std::any_of(setup.passes.data(), &pass,
                        [&](const FilterSetup::Pass& earlier) { return earlier.function == argument.name; });
        if (argument.name == file.input || argument.name == file.output)
            (argument.name == file.output ? output : input) = argument.name;
        else if (!has_value && !names_a_pass && !Arguments::history_meaning(argument.name))
            (is_written(argument) ? written : read).push_back(&argument);
    }
    for (const std::string* named : {&file.input, &file.output})
        if (!named->empty() && !pictures.contains(*named) && setup.passes.size() == 1)
            throw UsageError("a `//!` line names '{}', but the kernel '{}' has no such picture", *named,
                             kernel);
    if (!output.empty() && file.input == file.output)
        input = output;

    planes = take_planes(read, written, filter.channels(), pass.measures);
    adopt_planes(filter);

    if (const auto named = std::ranges::find_if(written, sounds_like_output, &Argument::name);
        output.empty() && named != written.end()) {
        output = (*named)->name;
        written.erase(named);
    }

    if (input.empty() && !read.empty())
        input = read.front()->name;
    if (pass.measures) {
        for (auto& [name, layout] : pictures)
            layout.margin = layout.storage == Storage::packed ? filter.margin() : 0;
        return;
    }
    if (input.empty() && written.size() > (output.empty() ? 1 : 0) && !is_image(*written.front())) {
        input = written.front()->name;
        written.erase(written.begin());
    }
    if (output.empty() && written.empty())
        throw UsageError(
            "the kernel '{}' has nothing to write its picture to: give it a `__write_only image2d_t`, "
            "or a `__global` pointer to uchar4, uchar, int or float4. For a pointer to floats or structs, "
            "add channels=grey, channels=rgb, channels=rgba or channels=planar to the filter",
            kernel);
    if (output.empty()) {
        output = written.front()->name;
        if (input.empty() && !is_image(*written.front()))
            input = output;
    }

    Layout& result = pictures[output];
    if (const Channels channels = filter.channels();
        result.storage == Storage::packed && input != output && planes.output.empty())
        result.texel =
            buffer_texel(output_argument(), channels.output, channels.stated).value_or(result.texel);
    else if (pass.texel && result.storage == Storage::image &&
             !(setup.shows_nans && result.texel == Texel::grey_float))
        result.texel = *pass.texel;
    for (auto& [name, layout] : pictures) {
        if (name == "previous_output" && layout.storage == Storage::image && result.storage == Storage::image)
            layout = result;
        else if (name != "previous_output" && name != output &&
                 std::ranges::count(planes.output, name) == 0 && layout.storage == Storage::packed)
            layout.margin = filter.margin();
    }
}

void KernelRoles::adopt_planes(const Filter& filter) {
    input = planes.input.empty() ? input : planes.input.front();
    output = planes.output.empty() ? output : planes.output.front();
    for (const Argument& argument : signature) {
        const std::string& name = argument.name;
        if (std::ranges::count(planes.input, name) + std::ranges::count(planes.output, name) > 0)
            pictures[name].texel = buffer_texel(argument, 1, true).value();
        else if (filter.channels().planar_input && pictures.contains(name) &&
                 Arguments::history_meaning(name) && channel_count(pictures[name].texel) == 1)
            throw UsageError("with channels=planar, '{}' must be an image or a pointer to vectors", name);
    }
}

const Argument& KernelRoles::output_argument() const {
    return *std::ranges::find(signature, output, &Argument::name);
}

Geometry KernelRoles::geometry(Sizes sizes) const {
    const std::string& picture = measures() ? input : output;
    if (picture.empty())
        return {sizes};
    const Layout layout = pictures.at(picture);
    const int pixel_bytes = SurfaceSpec{.texel = layout.texel}.texel_bytes();
    const auto element = NumberType::named(std::ranges::find(signature, picture, &Argument::name)->type);
    const int element_bytes = layout.storage != Storage::packed ? 1
                              : element                         ? element->bytes()
                                                                : pixel_bytes;
    Geometry geometry{sizes,
                      {{"bpp", pixel_bytes}, {"stride", sizes.output.width * pixel_bytes / element_bytes}}};
    for (const char* name : {"channels", "num_channels", "numChannels", "nChannels"})
        geometry.layout[name] = !planes.input.empty()
                                    ? std::max<int>(3, static_cast<int>(planes.input.size()))
                                    : channel_count(pictures.at(input.empty() ? output : input).texel);
    return geometry;
}

std::string KernelRoles::result_conversion() const {
    const Texel texel = pictures.at(output).texel;
    if (!planes.output.empty())
        return "p = clamped(p);";
    if (texel == Texel::grey_float)
        return "p = pm_grey(unit(p.r));";
    // Writing a vector of three may put anything in the fourth place.
    const auto element = NumberType::named(output_argument().type);
    return std::string(element && element->length == 3 ? "p.a = 1.0f;" : "") +
           (texel == Texel::rgba_float ? "p = clamped(p);" : "");
}

void KernelRoles::describe(PlanFacts::Step& step, const Pass& pass, const Filter& filter) const {
    step.range = counts_of(pass.global);
    step.group = counts_of(pass.local);
    if (measures())
        return;
    const Argument& argument = output_argument();
    step.makes_floats = is_image(argument) ? !filter.file().outline.needs(kernel).integer_pixels
                                           : argument.type.starts_with("float");
    step.assumes_rgba = (argument.type == "uchar" || argument.type == "char") && !filter.channels().stated;
    step.in_place = input == output;
}

} // namespace pixelmill
