#pragma once

#include "core/error.hpp"
#include "daemon/state/change_store.hpp"
#include "daemon/state/crash_log.hpp"
#include "daemon/state/kernel_store.hpp"
#include "daemon/supervisor/claims.hpp"
#include "daemon/supervisor/live_stream.hpp"

namespace pixelmill {

/// There is no such stream, filter or kernel.
class NotFound : public Error {
public:
    using Error::Error;
};

/// The streams and folders that use a kernel, by name, each with the indices of the filters that do.
struct KernelUsers {
    std::map<std::string, std::vector<std::size_t>> streams;
    std::map<std::string, std::vector<std::size_t>> folders;
};

/// Keeps the running streams in step with the config, the API's changes and the kernel files. Thread-safe.
///
/// A change first claims its streams, and reads, tries and plans their chains. That can take seconds, and
/// delays only other changes to the same streams. Then the changes are stored and applied one at a time. One
/// that throws has changed nothing, and one that returns is on the disk.
class Supervisor {
public:
    using Streams = std::map<std::string, std::shared_ptr<LiveStream>>;

    /// Starts the streams. One whose filters cannot run shows "no signal". Throws Error.
    Supervisor(WorkerPool& workers, Network& network, EventHub& events, CrashLog& crash_log, Settings config);
    ~Supervisor();

    // These never wait for a change or for a worker.
    [[nodiscard]] Streams streams() const;
    /// Throws NotFound.
    [[nodiscard]] std::shared_ptr<LiveStream> find(const std::string& name) const;
    /// Null if there is no such stream.
    [[nodiscard]] std::shared_ptr<const LoadedStream> loaded_of(const std::string& name) const;
    /// The masks of this stream, and of those that its frames pass before it. A user's mask counts with its
    /// code, which may say what it hides. One more entry stands for the stream not being hidden.
    [[nodiscard]] MaskSet masks_of(const std::string& name) const;
    /// Whether the API has added or changed this stream.
    [[nodiscard]] bool changed(const std::string& name) const;
    /// Whether the config has it, so that it can be reverted.
    [[nodiscard]] bool configured(const std::string& name) const;
    [[nodiscard]] const KernelStore& kernels() const { return kernels_; }
    [[nodiscard]] KernelUsers users_of(const std::filesystem::path& kernel) const;
    /// The config's watched folders.
    [[nodiscard]] FoldersByName folders() const;

    // These keep other threads' changes to one stream or kernel waiting, so that the caller can look at it
    // and then change it. Claim no kernel while you hold a stream.
    [[nodiscard]] Claims::Claim claim_stream(const std::string& name) { return claims_.take({name}); }
    [[nodiscard]] Claims::Claim claim_kernel(const std::string& name) { return kernel_claims_.take({name}); }

    /// Returns whether the stream is new.
    bool put(const std::string& name, const StreamSettings& settings);
    void remove(const std::string& name);
    /// Gives up the API's changes, and goes back to the stream's table in the config if there is one.
    void revert(const std::string& name);
    /// Connects to the input again, and enables a disabled stream.
    void restart(const std::string& name);
    /// The filters that stay keep the code that they run, whatever their files hold by now.
    void edit(const std::string& name, const std::function<void(StreamSettings&)>& edit);
    void set_parameters(const std::string& name, std::size_t index, const Options& values);
    /// Also applies it to the streams that use it. Returns warnings.
    std::set<std::string> save_kernel(const std::string& name, std::string_view text);
    void remove_kernel(const std::string& name);

    /// Takes the streams of a new config: all of them, or none. `commit` is called once nothing else can
    /// refuse the config, and may still do so by throwing.
    void reload(const Settings& config, const std::function<void()>& commit);
    /// Reads a stream's filter files again. A failure is shown in its status.
    void refresh(const std::string& name);
    /// Disables the stream, if it has been found to make its worker fail.
    void disable_if_at_fault(const std::string& name);
    [[nodiscard]] const StreamLoader& loader() const { return loader_; }

private:
    using LoadedStreams = std::map<std::string, LoadedStream>;
    using PreparedChains = std::map<std::string, LiveStream::Prepared>;

    [[nodiscard]] LoadedStream load(const std::string& name, const StreamSettings& settings,
                                    const KnownFilters& known = {}) const;
    [[nodiscard]] LoadedStream load_or_keep_fault(const std::string& name,
                                                  const StreamSettings& settings) const;
    [[nodiscard]] LoadedStream load_or_repair(const std::string& name, const StreamSettings& settings,
                                              const KnownFilters& known) const;
    [[nodiscard]] StreamsByName running() const;
    void require_consistent(const StreamsByName& streams) const;
    void start(const std::string& name, const LoadedStream& loaded);
    void change(const std::string& name, StreamSettings settings, const KnownFilters& known);
    /// Plans the chains that are new. `table` holds the settings that all streams are to have.
    [[nodiscard]] PreparedChains prepare(const LoadedStreams& loaded_streams,
                                         const StreamsByName& table) const;
    /// Prepares and applies a change to streams that the caller has claimed.
    void change_streams(const LoadedStreams& loaded_streams, const std::function<void()>& commit);
    /// Hold `change_mutex_`.
    void apply(const LoadedStreams& loaded_streams, const PreparedChains& prepared,
               const StreamsByName& table, const std::function<void()>& commit);
    /// Returns false, and changes nothing, if the API has meanwhile changed a stream that it concerns.
    bool try_reload(const Settings& config, const std::function<void()>& commit,
                    std::set<std::string>& changed);
    [[nodiscard]] std::optional<std::string> conflict_of(const std::string& name) const;
    [[nodiscard]] bool input_changes(const std::string& name, const LoadedStreams& loaded_streams,
                                     const StreamsByName& table) const;
    [[nodiscard]] LoadedStream disable_if_crashed(const std::string& name, LoadedStream loaded) const;
    void install(const std::string& name, LoadedStream loaded, const LiveStream::Prepared& prepared = {});
    void reread(const std::string& name);
    void stop(const std::string& name);
    void stop_all();
    void record(const std::string& name, const std::optional<StreamSettings>& settings);
    void record_differences(const LoadedStreams& loaded_streams);
    void publish_state();

    CrashLog& crash_log_;
    const LiveStream::Context context_;
    const KernelStore kernels_;
    const StreamLoader loader_;
    Claims kernel_claims_;
    Claims claims_; ///< Of streams.

    /// Never held during a trial or a build. Lock it after any claim, and before `mutex_`.
    mutable std::mutex change_mutex_;
    Settings config_;
    ChangeStore changes_;
    /// By stream, why its config conflicted with its stored change when the daemon started. A reload adds
    /// none, since it refuses such a config.
    std::map<std::string, std::string> conflicts_;

    mutable std::mutex mutex_;
    Streams streams_;
    // Copies from `config_` and `changes_`, for threads that must not wait for a change.
    std::set<std::string> changed_;
    std::set<std::string> configured_;
    FoldersByName folders_;
};

} // namespace pixelmill
