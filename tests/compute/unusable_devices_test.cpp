#include "compute/driver_advice.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

namespace pixelmill::test {
namespace {

const std::vector<DeviceInfo> with_clover{{.platform = "Clover",
                                           .name = "AMD Radeon RX 580",
                                           .type = DeviceInfo::Type::gpu,
                                           .compute_units = 36,
                                           .why_unusable = "its driver has only OpenCL C 1.1"},
                                          {.platform = "PoCL", .name = "cpu-znver4", .compute_units = 8}};

} // namespace

TEST_CASE("a device that cannot run the code is passed over, and keeps its number") {
    CHECK(choose_device(with_clover, "auto") == 1);
    CHECK(choose_device(with_clover, "1") == 1);
    CHECK_THROWS_WITH(choose_device(with_clover, GENERATE("gpu", "0", "radeon")),
                      Contains("only OpenCL C 1.1"));
}

TEST_CASE("an emulated GPU is chosen only if it is named or alone") {
    const std::vector<DeviceInfo> devices{
        {.platform = "rusticl", .name = "llvmpipe (LLVM 19)", .compute_units = 64}, with_clover[1]};
    CHECK(choose_device(devices, "auto") == 1);
    CHECK(choose_device(devices, "llvmpipe") == 0);
    CHECK(choose_device({devices[0]}, "auto") == 0);
}

TEST_CASE("an AMD card that only Clover serves gets the names of the drivers that work") {
    const Scratch pci;
    create_directory(pci.path() / "0000:03:00.0");
    pci.write("0000:03:00.0/class", "0x030000\n");
    pci.write("0000:03:00.0/vendor", "0x1002\n");
    CHECK_THAT(driver_advice(with_clover, pci.path()).at(0),
               Contains("ROCm") && Contains("RUSTICL_ENABLE=radeonsi"));
}

} // namespace pixelmill::test
