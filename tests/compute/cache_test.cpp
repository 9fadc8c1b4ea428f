#include "compute/device.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <thread>

namespace pixelmill::test {

TEST_CASE("a damaged cache entry is a miss") {
    const Scratch scratch;
    const DiskCache cache(scratch.path());
    cache.put("key", "value");
    CHECK(cache.get("key") == "value");
    CHECK(!cache.get("other"));

    const std::string name = scratch.names().at(0);
    const std::string whole = scratch.read(name);
    for (const std::string& damaged :
         {std::string(), whole.substr(0, whole.size() - 1), whole.substr(1) + "x"}) {
        scratch.write(name, damaged);
        CHECK(!cache.get("key"));
    }
}

TEST_CASE("writers that race leave one whole entry") {
    const Scratch scratch;
    const DiskCache cache(scratch.path());
    std::atomic<int> torn = 0;
    const auto race = [&](char letter) {
        for (int round = 0; round < 20; ++round) {
            cache.put("key", std::string(100'000, letter));
            const std::string value = cache.get("key").value_or("");
            torn += value != std::string(100'000, 'a') && value != std::string(100'000, 'b');
        }
    };
    {
        const std::jthread one(race, 'a');
        const std::jthread other(race, 'b');
    }
    CHECK(torn == 0);
    CHECK(scratch.names().size() == 1);
}

TEST_CASE("a cache stays within its limit, and works without its folder") {
    const Scratch scratch;
    const DiskCache cache(scratch.path(), 2500);
    for (const char* key : {"a", "b", "c", "d"})
        cache.put(key, std::string(1000, 'x'));
    CHECK(scratch.names().size() == 2);

    const DiskCache nowhere("/proc/nowhere");
    nowhere.put("key", "value");
    CHECK(!nowhere.get("key"));
}

TEST_CASE("a program from the disk knows its arguments, and one that the driver refuses is built again") {
    const Scratch scratch;
    const Device device({});
    const std::string source =
        "__kernel void twice(__global const float *from, __global float *to) { *to = 2 * *from; }";
    const auto fresh_cache = [&] {
        return ProgramCache(device.context(), device.context().getInfo<CL_CONTEXT_DEVICES>()[0],
                            DiskCache(scratch.path()));
    };
    fresh_cache().build(source);
    const Signature signature = fresh_cache().build(source)->kernels.at("twice").signature;
    REQUIRE(signature.size() == 2);
    CHECK((signature[0].name == "from" && !signature[0].writable && signature[1].writable));

    DiskCache(scratch.path()).put(fresh_cache().identity() + source, "{}\nno binary");
    CHECK(fresh_cache().build(source)->kernels.contains("twice"));
}

} // namespace pixelmill::test
