#include "filter/plan/sampler.hpp"

#include "core/text.hpp"

namespace pixelmill {

Binding bind_sampler(const Device& device, Storage storage, std::string_view words) {
    static const std::map<std::string_view, cl_addressing_mode> address_modes{
        {"none", CL_ADDRESS_NONE},
        {"edge", CL_ADDRESS_CLAMP_TO_EDGE},
        {"border", CL_ADDRESS_CLAMP},
        {"repeat", CL_ADDRESS_REPEAT},
        {"mirror", CL_ADDRESS_MIRRORED_REPEAT}};
    cl_addressing_mode address = CL_ADDRESS_CLAMP_TO_EDGE;
    bool linear = false;
    bool normalised = false;
    for (const std::string_view word : split(words, ',')) {
        if (address_modes.contains(word))
            address = address_modes.at(word);
        else if (word == "linear" || word == "nearest")
            linear = word == "linear";
        else if (word == "normalised" || word == "normalized")
            normalised = true;
        else if (!word.empty())
            throw UsageError("'{}' does not describe a sampler: use nearest or linear; edge, border, repeat, "
                             "mirror or none; and perhaps normalised",
                             word);
    }
    if (!normalised && (address == CL_ADDRESS_REPEAT || address == CL_ADDRESS_MIRRORED_REPEAT))
        throw UsageError(
            "a sampler can repeat or mirror only with normalised coordinates: add ',normalised'");

    if (storage == Storage::image)
        return cl::Sampler(device.context(), normalised, address,
                           linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST);
    // The CLK_ values of kernels/prelude/image_buffers.cl.
    const double bits = (normalised ? 1 : 0) + 2 * (address - CL_ADDRESS_NONE) + (linear ? 32 : 16);
    return NumberType::named("uint")->encode({&bits, 1});
}

} // namespace pixelmill
