#include "compute/driver_advice.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

namespace pixelmill::test {
namespace {

const std::vector<DeviceInfo> laptop{
    {.platform = "PoCL", .name = "cpu-znver4", .compute_units = 64},
    {.platform = "Intel",
     .name = "UHD 770",
     .type = DeviceInfo::Type::gpu,
     .shares_host_memory = true,
     .compute_units = 32},
    {.platform = "NVIDIA CUDA", .name = "RTX 4060", .type = DeviceInfo::Type::gpu, .compute_units = 24}};

} // namespace

TEST_CASE("the default is the GPU with memory of its own; a type, number or name chooses another") {
    CHECK(choose_device(laptop, "auto") == 2);
    CHECK(choose_device(laptop, "cpu") == 0);
    CHECK(choose_device(laptop, "1") == 1);
    CHECK(choose_device(laptop, "uhd") == 1);
    CHECK(choose_device(laptop, "4060") == 2);
    CHECK_THROWS_WITH(choose_device(laptop, "radeon"), Contains("RTX 4060"));
}

TEST_CASE("a GPU without its driver gets the package's name") {
    const Scratch pci;
    create_directory(pci.path() / "0000:01:00.0");
    pci.write("0000:01:00.0/class", "0x030000\n");
    pci.write("0000:01:00.0/vendor", "0x10de\n");
    CHECK_THAT(driver_advice({laptop[0]}, pci.path()).at(0), Contains("nvidia-opencl-icd"));
    CHECK(driver_advice(laptop, pci.path()).empty());
}

} // namespace pixelmill::test
