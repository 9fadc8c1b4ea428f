#include "filter/plan/kernel_filter.hpp"

#include "filter/plan/kernel_range.hpp"
#include "filter/plan/sampler.hpp"

#include <algorithm>
#include <cmath>

namespace pixelmill {
namespace {

/// ffmpeg's program_opencl passes the frame's number between the destination and the source, under any name.
bool is_ffmpeg_index(const KernelRoles& roles, const Argument& argument) {
    const Signature& all = roles.signature;
    return all.size() >= 2 && &argument == &all[1] && argument.type == "uint" &&
           all[0].name == roles.output && !roles.measures() && argument.space == Argument::Space::value &&
           roles.pictures.at(roles.output).storage != Storage::packed;
}

} // namespace

KernelFilter::KernelFilter(PlanBuilder& builder, const Filter& filter, const FilterSetup& setup,
                           bool vectorise)
    : builder_(builder), filter_(filter), setup_(setup),
      program_(builder.engine().device(), filter, setup, builder.working_layout(), vectorise),
      arguments_(builder, filter, setup) {
    for (const FilterSetup::Pass& pass : setup.passes)
        roles_.emplace_back(program_, filter, setup, pass);
    require_known_parameters();
    roles_.erase(roles_.end() - static_cast<std::ptrdiff_t>(setup.skipped_passes), roles_.end());
}

void KernelFilter::require_known_parameters() const {
    std::vector<std::string> known = filter_.setting_keys();
    std::ranges::transform(filter_.file().parameters, std::back_inserter(known), &Parameter::name);
    for (const KernelRoles& roles : roles_)
        for (const Argument& argument : roles.signature)
            if (argument.name != roles.input && argument.name != roles.output)
                known.push_back(argument.name);
    for (const auto& [key, value] : filter_.given())
        if (!key.starts_with("-D"))
            require_known_parameter(key, known);
}

bool KernelFilter::holds_8_bits() const {
    return std::ranges::any_of(roles_, [](const KernelRoles& roles) {
        return (!roles.measures() && has_8_bit_levels(roles.pictures.at(roles.output).texel)) ||
               (!roles.input.empty() && has_8_bit_levels(roles.pictures.at(roles.input).texel));
    });
}

void KernelFilter::add(Size input) {
    if (filter_.on_grey())
        builder_.extend_pass().shade("p = pm_grey(luma(p));");
    std::map<std::string, Layout> taken;
    for (const KernelRoles& roles : roles_)
        taken.insert(roles.pictures.begin(), roles.pictures.end());
    pictures_ = arguments_.history(taken, input);

    const KernelRoles& first = roles_.front();
    std::optional<int> intermediate;
    const bool takes_no_picture =
        std::ranges::all_of(roles_, [](const KernelRoles& roles) { return roles.pictures.empty(); });
    if (!takes_no_picture && !fusion_of(first, input, setup_.passes[0].size).input)
        intermediate = builder_.finish_pass(first.input.empty() || !first.planes.input.empty()
                                                ? builder_.working_layout()
                                                : first.pictures.at(first.input));
    for (std::size_t i = 0; i < roles_.size(); ++i) {
        const FilterSetup::Pass& pass = setup_.passes[i];
        arguments_.begin_pass(pass, roles_[i].kernel);
        if (roles_[i].measures()) {
            add_measuring_pass(roles_[i], intermediate, input, pass.size);
            continue;
        }
        intermediate = add_pass(roles_[i], intermediate, std::exchange(input, pass.size), pass.size);
        // Where all images are buffers of floats, a pass that did not ask for them still gets levels.
        if (const Layout layout = roles_[i].pictures.at(roles_[i].output);
            layout == Layout{Texel::rgba_float} && !pass.texel && &roles_[i] != last_writer())
            intermediate = builder_.convert(intermediate.value(), builder_.working_layout());
        if (intermediate && !Arguments::history_meaning(roles_[i].kernel))
            pictures_[roles_[i].kernel] = {*intermediate};
    }

    if (!last_writer())
        return;
    if (const std::string last =
            setup_.shows_nans ? "p = pm_show_nans(p);" : last_writer()->result_conversion();
        !last.empty())
        builder_.extend_pass().shade(last);
}

const KernelRoles* KernelFilter::last_writer() const {
    const auto last = std::find_if_not(roles_.rbegin(), roles_.rend(), std::mem_fn(&KernelRoles::measures));
    return last == roles_.rend() ? nullptr : &*last;
}

const LaneKernel* KernelFilter::vectorised(const KernelRoles& roles) const {
    const bool has_buffers = program_.images.storage != Storage::image;
    return program_.vectorised && has_buffers ? program_.vectorised->find(roles.kernel) : nullptr;
}

Pass KernelFilter::launch_of(const KernelRoles& roles, Size input, Size size) const {
    Pass pass{.name = roles_.size() > 1 ? filter_.name() + ' ' + roles.kernel : filter_.name(),
              .program = program_.program,
              .kernel = roles.kernel};
    set_kernel_range(pass, builder_.engine().device().info(), filter_, roles.launch, {input, size});
    return pass;
}

Fusion KernelFilter::fusion_of(const KernelRoles& roles, Size input, Size size) const {
    const LaneKernel* kernel = vectorised(roles);
    if (!kernel || &roles != &roles_.back() || pictures_.contains("previous_output"))
        return {};
    Fusion fusion = possible_fusion(
        *kernel, roles, vectorised_range(launch_of(roles, input, size), input, size), input, size);
    // Other pictures of the chain must be stored before the kernel can read them.
    fusion.input = fusion.input && roles_.size() == 1 && pictures_.empty();
    return fusion;
}

int KernelFilter::add_target(const KernelRoles& roles, Size size) {
    const int target = builder_.add_intermediate(size, roles.pictures.at(roles.output));
    if (&roles != last_writer() || !pictures_.contains("previous_output"))
        return target;
    const int remembered = pictures_["previous_output"].intermediate;
    if (builder_.spec(remembered) != builder_.spec(target))
        throw UsageError("previous_output must have the type of '{}'", roles.output);
    return remembered;
}

Binding KernelFilter::bind_input(const KernelRoles& roles, int source) {
    // Real images of any texel are read alike.
    const Layout wanted = roles.pictures.at(roles.input);
    const bool readable = wanted.storage == Storage::image && builder_.spec(source).storage == Storage::image;
    return PictureRef{readable ? source : builder_.convert(source, wanted)};
}

void KernelFilter::note_execution(const KernelRoles& roles, Fusion fusion) {
    if (!builder_.engine().device().is_cpu())
        return;
    std::string& note = builder_.plan().facts.steps.back().vectorisation;
    if (vectorised(roles))
        note = fusion.input && !fusion.output ? "vectorised, and fused with the steps before it"
               : fusion.input                 ? "vectorised, and fused with the steps before and after it"
               : fusion.output                ? "vectorised, and fused with the steps after it"
                                              : "vectorised";
    else if (!program_.vectorised || program_.vectorised->find(roles.kernel))
        note = "not vectorised: pictures are kept in real images";
    else
        note = "not vectorised: " + program_.vectorised->obstacle(roles.kernel);
}

std::optional<int> KernelFilter::add_pass(const KernelRoles& roles, std::optional<int> source, Size input,
                                          Size size) {
    const Layout layout = roles.pictures.at(roles.output);
    const Fusion fusion = fusion_of(roles, input, size);
    Pass pass = launch_of(roles, input, size);
    if (roles.input == roles.output && input != size)
        throw UsageError("'{}' works in place, so it cannot change the size", roles.kernel);
    if (!fusion.output && roles.planes.output.empty())
        pass.target = {add_target(roles, size)};
    if (roles.input == roles.output && pass.target)
        pass.start_from = {builder_.convert(*source, layout)};

    bind_all(pass, roles, source, {input, size}, fusion);

    if (const LaneKernel* kernel = vectorised(roles)) {
        LanePass alone(vectorised_range(pass, input, size), ChromaResampling::interpolated);
        LanePass& code = fusion.input    ? builder_.extend_pass()
                         : fusion.output ? builder_.begin_pass(size)
                                         : alone;
        call_vectorised(code, pass, *kernel, roles, fusion, builder_.plan().clear_level);
        if (fusion.output)
            return std::nullopt;
        Pass built = alone.build(builder_.engine().device(), Storage::emulated_image);
        built.target = pass.target;
        built.start_from = pass.start_from;
        pass = std::move(built);
    }
    if (output_planes_) {
        builder_.emit(std::move(pass));
        output_planes_->join();
        if (&roles == &roles_.back() && !pictures_.contains("previous_output"))
            return std::nullopt;
        if (&roles == last_writer() && pictures_.contains("previous_output"))
            builder_.store_in(pictures_["previous_output"].intermediate);
        return builder_.finish_pass({Texel::rgba_float, Storage::packed});
    }
    const int target = pass.target->intermediate;
    builder_.add_pass(std::move(pass), target);
    return target;
}

void KernelFilter::add_measuring_pass(const KernelRoles& roles, std::optional<int> source, Size input,
                                      Size size) {
    const Fusion fusion = fusion_of(roles, input, size);
    Pass pass = launch_of(roles, input, size);
    const LaneKernel* kernel = vectorised(roles);
    std::optional<LanePass> code;
    if (kernel)
        code = fusion.input ? builder_.fork()
                            : LanePass(vectorised_range(pass, input, size), ChromaResampling::interpolated);
    bind_all(pass, roles, source, {input, size}, fusion);
    if (code) {
        call_vectorised(*code, pass, *kernel, roles, fusion, 0);
        pass = code->build(builder_.engine().device(), Storage::emulated_image);
    }
    builder_.emit(std::move(pass));
}

void KernelFilter::bind_all(Pass& pass, const KernelRoles& roles, std::optional<int> source,
                            const Sizes& sizes, Fusion fusion) {
    const Geometry geometry = roles.geometry(sizes);
    prepare_planes(roles, source, sizes);
    for (const Argument& argument : roles.signature) {
        if (const auto written = output_planes_ ? output_planes_->find(argument.name) : std::nullopt) {
            arguments_.describe(argument,
                                fmt::format("the output's {}{}", written->colour,
                                            roles.input == roles.output ? ", changed in place" : ""));
            pass.bindings.emplace_back(written->picture);
        } else if (const auto read = input_planes_ ? input_planes_->find(argument.name) : std::nullopt) {
            arguments_.describe(argument, fmt::format("the input's {}", read->colour));
            pass.bindings.emplace_back(read->picture);
        } else if (argument.name == roles.output) {
            arguments_.describe(argument, pass.start_from ? "the input, changed in place" : "the output");
            pass.bindings.push_back(fusion.output ? Binding() : *pass.target);
        } else if (argument.name == roles.input) {
            arguments_.describe(argument, "the input");
            pass.bindings.push_back(fusion.input ? Binding() : bind_input(roles, *source));
        } else {
            pass.bindings.push_back(bind(roles, argument, geometry));
        }
    }
    require_local_room(pass);
    roles.describe(arguments_.end_pass(), pass, filter_);
    note_execution(roles, fusion);
}

void KernelFilter::prepare_planes(const KernelRoles& roles, std::optional<int> source, const Sizes& sizes) {
    input_planes_.reset();
    output_planes_.reset();
    if (!roles.planes.input.empty())
        input_planes_.emplace(builder_, roles.planes.input, roles.pictures, sizes.input)
            .split(source.value());
    if (roles.planes.output.empty())
        return;
    if (roles.input == roles.output)
        output_planes_.emplace(input_planes_.value());
    else
        output_planes_.emplace(builder_, roles.planes.output, roles.pictures, sizes.output).clear();
}

Binding KernelFilter::bind(const KernelRoles& roles, const Argument& argument, const Geometry& geometry) {
    if (roles.pictures.contains(argument.name))
        return bind_picture(argument, roles.pictures.at(argument.name));
    if (argument.space == Argument::Space::local)
        return bind_local(argument, roles.launch, geometry.sizes);
    if (argument.type == "sampler_t" || argument.type == "pm_sampler") {
        const std::string words = filter_.value(argument.name).value_or("nearest,edge");
        arguments_.describe(argument, "a sampler, " + words);
        return bind_sampler(builder_.engine().device(), program_.images.storage, words);
    }
    const bool is_index =
        is_ffmpeg_index(roles, argument) && !filter_.value(argument.name) && !geometry.named(argument.name);
    return arguments_.value(argument, is_index ? "index" : argument.name, geometry);
}

Binding KernelFilter::bind_picture(const Argument& argument, Layout layout) {
    const auto known = pictures_.find(argument.name);
    if (known == pictures_.end() && layout.storage == Storage::packed)
        return arguments_.value(argument, argument.name, {}); // An array, which has no value.
    if (known == pictures_.end())
        return arguments_.picture_file(argument, layout);

    arguments_.describe(argument, Arguments::history_meaning(argument.name).value_or("that pass's result"));
    const auto [intermediate, frame, choice] = known->second;
    const SurfaceSpec& spec = builder_.spec(intermediate);
    if (spec.storage == layout.storage && (spec.texel == layout.texel || spec.storage == Storage::image))
        return known->second;
    if (frame != 0)
        throw UsageError("'{}' must have the same type in every pass", argument.name);
    return PictureRef{builder_.convert(intermediate, layout)};
}

LocalMemory KernelFilter::bind_local(const Argument& argument, const LaunchSettings& launch,
                                     const Sizes& sizes) {
    const auto& declared = launch.local_elements;
    const auto type = NumberType::named(argument.type);
    if (!type)
        throw UsageError("the __local argument '{}' must point to numbers or vectors", argument.name);
    auto expression = filter_.value(argument.name);
    if (!expression && declared.contains(argument.name))
        expression = declared.at(argument.name);
    if (!expression)
        throw UsageError("the __local argument '{0}' has no size: add its number of elements to the filter, "
                         "as {0}=256, or write a line "
                         "`//! local {0} 256`",
                         argument.name);

    constexpr double beyond_any_device = 1e9;
    const double elements =
        std::clamp(std::ceil(evaluate_for(filter_, sizes, *expression)), 1.0, beyond_any_device);
    arguments_.describe(argument, fmt::format("local memory, {} elements", elements));
    return {static_cast<std::size_t>(elements) * type->bytes()};
}

void KernelFilter::require_local_room(const Pass& pass) const {
    std::size_t bytes = pass.program->kernels.at(pass.kernel).local_bytes;
    for (const Binding& binding : pass.bindings)
        if (const auto* memory = std::get_if<LocalMemory>(&binding))
            bytes += memory->bytes;
    const DeviceInfo& device = builder_.engine().device().info();
    if (bytes > device.local_memory_bytes)
        throw UsageError("'{}' asks for {} bytes of __local memory, and {} has {}: use smaller tiles",
                         pass.kernel, bytes, device.name, device.local_memory_bytes);
}

} // namespace pixelmill
