#include "core/json.hpp"
#include "jobs/job_files.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/test.hpp"

#include <sstream>

namespace pixelmill::test {

TEST_CASE("a job that is written down and read back is the same job") {
    const Scratch folder;
    folder.write("look.cube", "LUT_1D_SIZE 2\n0 0 0\n1 1 .9\n");
    const Job job{.input = {.location = folder.write("caf\xe9.mp4", "video"),
                            .options = {{"probesize", "99"}},
                            .start = std::chrono::milliseconds(1500)},
                  .output = {.location = "out.mkv", .codec = "ffv1", .overwrite = true},
                  .chain = {Filter::parse("lut file=look.cube", folder.path())},
                  .fps = 12.5,
                  .shard = Shard{1, 3},
                  .device = {.device = "cpu", .storage = StorageChoice::image}};
    std::istringstream text(exact_json_text(job));
    const auto copy = parse_exact_json(text).get<Job>();
    CHECK(copy.input.location == job.input.location);
    CHECK(copy.input.start == job.input.start);
    CHECK(copy.output.overwrite);
    CHECK(copy.shard == job.shard);
    CHECK(copy.device.storage == StorageChoice::image);
    CHECK(copy.chain.at(0).path("file") == folder / "look.cube");
    CHECK(JobFiles(copy).fingerprint(copy) == JobFiles(job).fingerprint(job));
}

TEST_CASE("a job's fingerprint follows what changes its result, and nothing else") {
    const Scratch folder;
    const Job job{.input = {.location = folder.write("in.mp4", "video")}};
    const auto changes_with = [&](const auto& change) {
        Job other = job;
        change(other);
        return JobFiles(other).fingerprint(other) != JobFiles(job).fingerprint(job);
    };
    CHECK(changes_with([](Job& other) { other.fps = 5; }));
    CHECK(changes_with([](Job& other) { other.input.duration = std::chrono::seconds(1); }));
    CHECK(changes_with([](Job& other) { other.output.encoder_options["crf"] = "30"; }));
    CHECK(changes_with([](Job& other) { other.chain = {Filter::parse("invert")}; }));
    CHECK_FALSE(changes_with([](Job& other) {
        other.jobs = 7;
        other.device.device = "gpu";
        other.output.overwrite = true;
    }));
}

} // namespace pixelmill::test
