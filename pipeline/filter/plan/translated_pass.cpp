#include "filter/plan/translated_pass.hpp"

#include "filter/plan/compiler.hpp"
#include "filter/plan/vectorised_call.hpp"

#include <algorithm>

namespace pixelmill {
namespace {

std::string with_shader_prelude(const TranslatedKernel& kernel) {
    return image_prelude({Texel::grey_float}) + prelude_file("shader.cl") +
           "#line 1 \"the translated shader\"\n" + kernel.code;
}

class TranslatedPassAdder {
public:
    TranslatedPassAdder(PlanBuilder& builder, const TranslatedPass& pass, TranslatedLaunch launch)
        : builder_(builder), device_(builder.engine().device()), pass_(pass), launch_(std::move(launch)),
          range_(launch_.size) {}

    std::string add() {
        if (is_compute()) {
            groups_ = {divide_up(launch_.size.width, launch_.block.width),
                       divide_up(launch_.size.height, launch_.block.height)};
            range_ = {groups_.width * launch_.threads.width, groups_.height * launch_.threads.height};
            launch_.arguments["groups_across"] = word_argument(groups_.width);
            launch_.arguments["groups_down"] = word_argument(groups_.height);
            // It may leave pixels unwritten, which must not show an earlier picture.
            add_zeroing(std::get<PictureRef>(launch_.arguments.at("result")).intermediate);
        }
        const std::string obstacle = !launch_.vectorise || !device_.works_in_host_memory()
                                         ? "pictures are kept in real images"
                                     : pass_.shared_words > 0 ? add_phases()
                                                              : add_vectorised({pass_.kernel}, range_);
        if (obstacle.empty())
            return "vectorised";
        add_as_it_is();
        return device_.is_cpu() ? "not vectorised: " + obstacle : "";
    }

private:
    [[nodiscard]] bool is_compute() const { return launch_.block.width > 0; }

    void add_zeroing(int intermediate) {
        const SurfaceSpec spec = builder_.spec(intermediate);
        LanePass pass(spec.size, ChromaResampling::interpolated);
        pass.shade("p = pm_grey(0.0f);");
        pass.store({intermediate}, spec);
        builder_.emit(pass).name = "clear";
    }

    [[nodiscard]] Pass launch_of(const TranslatedKernel& kernel, Size range) const {
        Pass pass{.name = launch_.name, .kernel = translated_kernel_name};
        for (const std::string& name : kernel.arguments)
            pass.bindings.push_back(launch_.arguments.at(name));
        pass.global = {static_cast<std::size_t>(range.width), static_cast<std::size_t>(range.height)};
        return pass;
    }

    // These two return why the kernels cannot be vectorised, and then add nothing.

    std::string add_vectorised(const std::vector<TranslatedKernel>& kernels, Size range) {
        std::vector<VectorisedFile> files;
        for (const TranslatedKernel& kernel : kernels)
            if (!files.emplace_back(with_shader_prelude(kernel)).find(translated_kernel_name))
                return files.back().obstacle(translated_kernel_name);

        if (pass_.shared_words > 0) {
            const int memory = builder_.add_intermediate({pass_.shared_words, groups_.width * groups_.height},
                                                         {Texel::grey_float, Storage::packed});
            launch_.arguments["shared_memory"] = PictureRef{memory};
            add_zeroing(memory);
        }
        for (std::size_t number = 0; number < kernels.size(); ++number) {
            const Pass launch = launch_of(kernels[number], range);
            LanePass pass(vectorised_range(launch, launch_.size, launch_.size),
                          ChromaResampling::interpolated);
            call_vectorised(pass, launch, *files[number].find(translated_kernel_name), {}, {}, 0);
            builder_.emit(pass);
        }
        return "";
    }

    std::string add_phases() {
        constexpr std::size_t most_words = std::size_t{1}
                                           << 29; // Vectorised code has byte offsets of 31 bits.
        if (pass_.phases.empty())
            return "it has a barrier in a loop or an `if`, or keeps values across one";
        if (groups_.area() * std::max(pass_.shared_words, launch_.threads.height) >= most_words)
            return "the shared memory of all its work-groups is too large";
        return add_vectorised(pass_.phases, {launch_.threads.width, groups_.width * range_.height});
    }

    void add_as_it_is() {
        const auto program =
            compile(device_, (device_.works_in_host_memory() ? prelude_file("cpu_maths.cl") : "") +
                                 with_shader_prelude(pass_.kernel));
        const int most = static_cast<int>(program->kernels.at(translated_kernel_name).max_group);
        const Size group =
            is_compute() ? launch_.threads : Size{std::min(most, 32), std::clamp(most / 32, 1, 8)};
        if (group.width * group.height > most || 4UL * pass_.shared_words > device_.info().local_memory_bytes)
            throw UsageError("{} has {} threads and {} bytes of shared memory, and {} can run {} with {}",
                             launch_.name, group.area(), 4UL * pass_.shared_words, device_.info().name, most,
                             device_.info().local_memory_bytes);
        Pass pass = launch_of(pass_.kernel, {divide_up(range_.width, group.width) * group.width,
                                             divide_up(range_.height, group.height) * group.height});
        pass.program = program;
        pass.local = {static_cast<std::size_t>(group.width), static_cast<std::size_t>(group.height)};
        builder_.emit(std::move(pass));
    }

    PlanBuilder& builder_;
    Device& device_;
    const TranslatedPass& pass_;
    TranslatedLaunch launch_;
    Size range_; ///< Of its work items.
    Size groups_;
};

} // namespace

Bytes word_argument(int number) {
    return NumberType::named("uint")->encode(numbers_of(number));
}

std::string add_translated_pass(PlanBuilder& builder, const TranslatedPass& pass, TranslatedLaunch launch) {
    return TranslatedPassAdder(builder, pass, std::move(launch)).add();
}

} // namespace pixelmill
