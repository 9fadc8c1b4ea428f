#include "daemon/workers/worker_pool.hpp"

#include "av/output/output.hpp"
#include "core/error.hpp"
#include "daemon/supervisor/this_process.hpp"
#include "daemon/workers/stream_runner.hpp"

#include <boost/range/adaptor/map.hpp>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>

namespace pixelmill {
namespace {

constexpr Time tick_interval = std::chrono::milliseconds(100);
/// A worker without streams stays this long, since a change that was refused is often tried again.
constexpr Time idle_worker_lifetime = std::chrono::seconds(3);

/// For the driver, its compiler and the filters' tables.
constexpr std::size_t base_memory_limit = 2'000'000'000;
/// For each pixel of each stream's frames. That is 25 frames of 16-bit RGBA.
constexpr std::size_t memory_limit_per_pixel = 200;

} // namespace

WorkerPool::WorkerPool(Options options) : options_(std::move(options)) {
    const WorkerProcess& first = *start_worker({}, {}).process;
    const auto ready = first.wait_until_ready();
    if (!ready)
        std::rethrow_exception(first.failure().value().cause.exception());
    device_ = *ready;
    for (const std::string& advice : device_.advice)
        spdlog::warn("filtering on the CPU. {}", advice);
    ticked_at_ = workers_.front().used_at = Clock::now();
    thread_ = std::jthread([this](const std::stop_token& stop) {
        while (sleep_for(tick_interval, stop))
            tick();
    });
}

TrialDevice WorkerPool::trial_device() const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> command = own_trial_command();
    for (const std::filesystem::path& secret : options_.secrets)
        command.push_back("--hide=" + secret.native());
    return {options_.device, device_.identity, command};
}

void WorkerPool::set_limits(std::optional<double> megabytes, std::vector<std::filesystem::path> secrets) {
    const std::scoped_lock lock(mutex_);
    for (const std::filesystem::path& secret : secrets)
        if (std::ranges::count(options_.secrets, secret) == 0)
            for (Worker& worker : workers_)
                worker.superseded = worker.superseded || worker.readable.contains(secret);
    options_.megabytes = megabytes;
    options_.secrets = std::move(secrets);
}

void WorkerPool::add(const std::string& stream, std::weak_ptr<StreamRunner> runner) {
    const std::scoped_lock lock(mutex_);
    members_[stream] = {std::move(runner)};
}

void WorkerPool::remove(const std::string& stream) {
    const std::scoped_lock lock(mutex_);
    members_.erase(stream);
    policy_.forget(stream);
}

void WorkerPool::set_parent(const std::string& stream, std::optional<std::string> parent) {
    const std::scoped_lock lock(mutex_);
    members_.at(stream).parent = std::move(parent);
    policy_.forgive(stream);
}

void WorkerPool::set_needs(const std::string& stream, WorkerNeeds needs) {
    const std::scoped_lock lock(mutex_);
    if (members_.at(stream).needs.fingerprint != needs.fingerprint)
        policy_.forgive(stream);
    members_.at(stream).needs = std::move(needs);
}

std::pair<std::string, const WorkerNeeds*> WorkerPool::leader_of(std::string stream,
                                                                 const WorkerNeeds* needs) const {
    needs = needs ? needs : &members_.at(stream).needs;
    // Halfway through a reload, streams may read each other in a circle.
    for (std::size_t steps = 0; needs->kernels.empty() && steps < members_.size(); ++steps) {
        const auto& parent = members_.at(stream).parent;
        if (!parent || !members_.contains(*parent))
            break;
        stream = *parent;
        needs = &members_.at(stream).needs;
    }
    return {stream, needs};
}

WorkerPool::Group WorkerPool::group_of(const std::string& stream, const WorkerNeeds* needs) const {
    const auto [leader, leading] = leader_of(stream, needs);
    return {leading->kernels, policy_.part_of(leader, leading->kernels)};
}

const WorkerPool::Worker* WorkerPool::find(const WorkerProcess& process) const {
    const auto found =
        std::ranges::find(workers_, &process, [](const Worker& one) { return one.process.get(); });
    return found == workers_.end() ? nullptr : &*found;
}

std::shared_ptr<WorkerProcess> WorkerPool::worker_for(const std::string& stream, const WorkerProcess* current,
                                                      const WorkerNeeds* needs) {
    const std::scoped_lock lock(mutex_);
    if (!members_.contains(stream))
        throw Error("{} has been removed", stream);
    const Group group = group_of(stream, needs);
    const auto suits = [&](const Worker& worker) {
        return worker.group == group && !worker.superseded && !worker.process->failure() &&
               std::ranges::all_of((needs ? *needs : members_.at(stream).needs).files,
                                   [&](const auto& file) { return worker.readable.contains(file); });
    };
    if (const Worker* worker = current ? find(*current) : nullptr; worker && suits(*worker))
        return worker->process;
    if (const auto newest = std::find_if(workers_.rbegin(), workers_.rend(), suits);
        newest != workers_.rend())
        return newest->process;

    if (workers_.size() >= max_workers)
        throw Error("{} needs a worker of its own, and the limit of {} is reached", stream, max_workers);
    // A group gets a second worker for a file that the first cannot read. When room gets scarce, they merge.
    for (Worker& worker : workers_)
        worker.superseded =
            worker.superseded || (worker.group == group && workers_.size() >= max_workers / 2);
    return start_worker(group, leader_of(stream, needs).second->label, needs).process;
}

WorkerPool::Worker& WorkerPool::start_worker(Group group, std::string label, const WorkerNeeds* coming) {
    std::vector<std::filesystem::path> needed = coming ? coming->files : std::vector<std::filesystem::path>();
    for (const auto& [name, member] : members_)
        needed.insert(needed.end(), member.needs.files.begin(), member.needs.files.end());
    Confinement confinement = Confinement::hiding(options_.secrets);
    // A file that is allowed by its own name keeps its space on the disk until the worker ends, even once it
    // is deleted. That must not happen to recordings.
    std::erase_if(confinement.readable, [&](const std::filesystem::path& path) {
        std::error_code gone;
        const auto is_same = [&](const std::filesystem::path& other) {
            return equivalent(path, other, gone);
        };
        return is_regular_file(path, gone) && can_write_extension(path.extension()) &&
               !is_picture_extension(path.extension()) && std::ranges::none_of(needed, is_same);
    });
    ReadableFiles readable(confinement);
    auto process = std::make_shared<WorkerProcess>(
        message::Setup{options_.device, spdlog::get_level(), std::move(confinement)});
    return workers_.emplace_back(
        Worker{std::move(process), std::move(group), std::move(label), std::move(readable)});
}

bool WorkerPool::misplaced(const std::string& stream, const WorkerProcess& worker) const {
    const std::scoped_lock lock(mutex_);
    const Worker* found = find(worker);
    return found && members_.contains(stream) &&
           (found->superseded || found->group != group_of(stream, nullptr));
}

void WorkerPool::tick() {
    Runners runners;
    std::vector<std::pair<std::shared_ptr<WorkerProcess>, WorkerFailure>> failed;
    {
        const std::scoped_lock lock(mutex_);
        std::erase_if(members_, [](const auto& entry) { return entry.second.runner.expired(); });
        for (const auto& [name, member] : members_)
            if (auto runner = member.runner.lock())
                runners[name] = std::move(runner);
        for (Worker& worker : workers_)
            if (const auto failure = worker.process->failure();
                failure && !std::exchange(worker.judged, true))
                failed.emplace_back(worker.process, *failure);
    }
    for (const auto& [worker, failure] : failed)
        judge(*worker, failure, runners);

    std::map<const WorkerProcess*, std::size_t> pixels;
    for (const auto& [name, runner] : runners) {
        runner->tick();
        pixels[runner->worker().get()] += runner->frame_area();
    }
    {
        const std::scoped_lock lock(mutex_);
        for (const Worker& worker : workers_)
            worker.process->set_memory_limit(options_.megabytes
                                                 ? static_cast<std::size_t>(*options_.megabytes * 1e6)
                                                 : base_memory_limit +
                                                       memory_limit_per_pixel * pixels[worker.process.get()]);
    }
    end_unused_workers();
    ticked_at_ = Clock::now();
}

void WorkerPool::judge(const WorkerProcess& worker, const WorkerFailure& failure, const Runners& runners) {
    Runners affected;
    for (const auto& entry : runners)
        if (entry.second->worker().get() == &worker)
            affected.insert(entry);
    if (affected.empty())
        return;

    std::unique_lock lock(mutex_);
    const Worker& entry = *find(worker);
    FailurePolicy::Failure judged{
        .kernels = entry.group.kernels,
        .blames = failure.kind == WorkerFailure::Kind::fault ||
                  (failure.kind == WorkerFailure::Kind::device && !entry.group.kernels.empty()),
        .may_split = workers_.size() < max_workers,
        .age = worker.age()};
    // A stream that only follows the one that it reads has no decoder or kernel of its own.
    for (const auto& [name, runner] : affected)
        if (members_.contains(name) && leader_of(name, nullptr).first == name)
            judged.streams.push_back(name);
    const FailurePolicy::Verdict verdict = policy_.judge(judged);
    const std::string cause = fmt::format(
        "the worker for {} {}", entry.label.empty() ? "built-in filters" : entry.label, failure.cause.text);
    lock.unlock();

    spdlog::error("{}; no signal from {}", cause, fmt::join(boost::adaptors::keys(affected), ", "));
    for (const auto& [name, runner] : affected)
        runner->worker_failed(worker, cause, verdict.pause,
                              verdict.disable && name == judged.streams.front());
}

void WorkerPool::end_unused_workers() {
    const std::scoped_lock lock(mutex_);
    for (Worker& worker : workers_) {
        if (worker.process.use_count() > 1) {
            worker.used_at = Clock::now();
        } else if (Clock::now() - worker.used_at > idle_worker_lifetime) {
            worker.superseded = true;
            worker.process->kill("was no longer needed");
        }
    }
    std::erase_if(workers_,
                  [](const Worker& worker) { return worker.judged && worker.process.use_count() == 1; });
}

} // namespace pixelmill
