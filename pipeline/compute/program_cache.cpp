#include "compute/program_cache.hpp"

#include "core/argument_json.hpp"
#include "core/text.hpp"

#include <nlohmann/json.hpp>
#include <spdlog/spdlog.h>

namespace pixelmill {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Program::Kernel, signature, required_group, max_group, local_bytes)

namespace {

constexpr int entry_version = 1;
/// Beyond this, programs that no plan uses are forgotten, so that editing kernels does not fill the memory.
constexpr std::size_t programs_kept = 16;

std::string platform_version(const cl::Device& device) {
    return cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>()).getInfo<CL_PLATFORM_VERSION>();
}

std::string build_options(const cl::Device& device) {
    // PoCL 7 declares the image functions only with OpenCL C 3's macro for them.
    const bool needs_macro = platform_version(device).find("PoCL") != std::string::npos &&
                             device.getInfo<CL_DEVICE_IMAGE_SUPPORT>();
    return std::string("-cl-std=CL1.2 -cl-kernel-arg-info -w") +
           (needs_macro ? " -D__opencl_c_images=1" : "");
}

Argument reflect_argument(const cl::Kernel& kernel, cl_uint index) {
    Argument argument{.name = kernel.getArgInfo<CL_KERNEL_ARG_NAME>(index),
                      .type = kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(index)};
    if (!argument.type.ends_with('*')) {
        argument.writable =
            kernel.getArgInfo<CL_KERNEL_ARG_ACCESS_QUALIFIER>(index) == CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
        return argument;
    }

    argument.type.erase(argument.type.find_last_not_of(" *") + 1);
    const auto space = kernel.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(index);
    const auto qualifiers = kernel.getArgInfo<CL_KERNEL_ARG_TYPE_QUALIFIER>(index);
    argument.space = space == CL_KERNEL_ARG_ADDRESS_LOCAL      ? Argument::Space::local
                     : space == CL_KERNEL_ARG_ADDRESS_CONSTANT ? Argument::Space::constant
                                                               : Argument::Space::global;
    argument.writable =
        argument.space != Argument::Space::constant && !(qualifiers & CL_KERNEL_ARG_TYPE_CONST);
    argument.is_volatile = qualifiers & CL_KERNEL_ARG_TYPE_VOLATILE;
    return argument;
}

Program::Kernel reflect_kernel(const cl::Kernel& kernel, const cl::Device& device) {
    Program::Kernel result{.required_group =
                               kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device),
                           .max_group = kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device),
                           .local_bytes = kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device)};
    for (cl_uint i = 0; i < kernel.getInfo<CL_KERNEL_NUM_ARGS>(); ++i)
        result.signature.push_back(reflect_argument(kernel, i));
    return result;
}

} // namespace

ProgramCache::ProgramCache(cl::Context context, cl::Device device, DiskCache disk)
    : context_(std::move(context)), device_(std::move(device)), disk_(std::move(disk)),
      options_(build_options(device_)),
      identity_(fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n", entry_version, options_, platform_version(device_),
                            device_.getInfo<CL_DEVICE_NAME>(), device_.getInfo<CL_DEVICE_VERSION>(),
                            device_.getInfo<CL_DRIVER_VERSION>())) {}

std::shared_ptr<const Program> ProgramCache::build(const std::string& source) {
    const auto entry = entry_for(source);
    const std::scoped_lock lock(entry->building);
    if (entry->program)
        return {entry, entry->program.get()};
    entry->program = load(source);
    if (!entry->program && hooks_.build_elsewhere) {
        try {
            hooks_.build_elsewhere(source);
        } catch (const UsageError& error) {
            throw BuildError("{}", error.what());
        }
        entry->program = load(source);
    }
    if (!entry->program)
        entry->program = compile(source);
    return {entry, entry->program.get()};
}

std::shared_ptr<ProgramCache::Entry> ProgramCache::entry_for(const std::string& source) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = entries_.find(source); found != entries_.end())
        return found->second;
    if (entries_.size() >= programs_kept)
        std::erase_if(entries_, [](const auto& entry) { return entry.second.use_count() == 1; });
    return entries_[source] = std::make_shared<Entry>();
}

std::shared_ptr<const Program> ProgramCache::load(const std::string& source) const {
    const auto stored = disk_.get(identity_ + source);
    if (!stored)
        return nullptr;
    try {
        // One line of JSON, then the binary.
        const auto binary = stored->begin() + stored->find('\n') + 1;
        auto program = std::make_shared<Program>();
        nlohmann::json::parse(stored->begin(), binary).get_to(program->kernels);
        program->handle = cl::Program(context_, {device_}, cl::Program::Binaries{{binary, stored->end()}});
        program->handle.build(device_, options_.c_str());
        return program;
    } catch (const std::exception& error) {
        spdlog::debug("compiling again, since the cached program was refused: {}", error.what());
        return nullptr;
    }
}

std::shared_ptr<const Program> ProgramCache::compile(const std::string& source) const {
    auto program = std::make_shared<Program>();
    program->handle = cl::Program(context_, source);
    try {
        program->handle.build(device_, options_.c_str());
    } catch (const cl::BuildError& error) {
        const std::string log = program->handle.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_);
        throw BuildError("{}", trimmed(log).empty() ? describe(error) : log);
    }

    std::vector<cl::Kernel> kernels;
    program->handle.createKernels(&kernels);
    for (const cl::Kernel& kernel : kernels)
        program->kernels[kernel.getInfo<CL_KERNEL_FUNCTION_NAME>()] = reflect_kernel(kernel, device_);

    const auto binary = program->handle.getInfo<CL_PROGRAM_BINARIES>().at(0);
    disk_.put(identity_ + source,
              (nlohmann::json(program->kernels).dump() + '\n').append(binary.begin(), binary.end()));
    return program;
}

} // namespace pixelmill
