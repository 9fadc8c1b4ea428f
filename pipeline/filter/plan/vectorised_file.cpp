#include "filter/plan/vectorised_file.hpp"

#include "filter/parse/compiler_cache.hpp"

namespace pixelmill {
namespace {

LaneKernels vectorise_or_recall(const std::string& source) try {
    if (const auto answer = ask_compiler(vectorise_task, source))
        return parse_lane_kernels(*answer);
    return {.obstacle = fmt::format("the file is too complex for the vectoriser, which may use "
                                    "{} s of CPU time and {} MiB of memory",
                                    vectorise_task.cpu_seconds, compiler_memory_mib)};
} catch (const Error& error) {
    return {.obstacle = error.what()};
}

Argument reflected(const LaneArgument& argument) {
    using Space = LaneArgument::Space;
    return {.name = argument.name,
            .type = argument.type,
            .space = argument.space == Space::value      ? Argument::Space::value
                     : argument.space == Space::constant ? Argument::Space::constant
                     : argument.space == Space::local    ? Argument::Space::local
                                                         : Argument::Space::global,
            .writable = argument.space == Space::global && !argument.is_const,
            .is_volatile = argument.is_volatile};
}

} // namespace

VectorisedFile::VectorisedFile(std::string source)
    : source_(prelude_file("scalar_builtins.cl") + std::move(source)), result_(vectorise_or_recall(source_)) {
}

const LaneKernel* VectorisedFile::find(const std::string& name) const {
    const auto& kernels = result_.kernels;
    const auto found = name.empty() && kernels.size() == 1 ? kernels.begin() : kernels.find(name);
    return found == kernels.end() || found->second.code.empty() ? nullptr : &found->second;
}

std::string VectorisedFile::obstacle(const std::string& name) const {
    const auto found = result_.kernels.find(name);
    if (found == result_.kernels.end())
        return result_.obstacle.empty() ? "Clang does not find it in the file" : result_.obstacle;
    const LaneKernel& kernel = found->second;
    const std::vector<SourceLine> lines = trace_lines(source_);
    if (kernel.line < 1 || kernel.line > std::ssize(lines))
        return kernel.obstacle;
    return fmt::format("{}:{}: {}", lines[kernel.line - 1].file, lines[kernel.line - 1].number,
                       kernel.obstacle);
}

std::shared_ptr<const Program> VectorisedFile::describe(const DeviceInfo& device) const {
    auto program = std::make_shared<Program>();
    for (const auto& [name, kernel] : result_.kernels) {
        Program::Kernel& described = program->kernels[name];
        described = {.required_group = kernel.required_group, .max_group = device.max_work_group};
        for (const LaneArgument& argument : kernel.arguments)
            described.signature.push_back(reflected(argument));
    }
    return program;
}

} // namespace pixelmill
