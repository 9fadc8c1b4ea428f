#include "daemon/events/webhook.hpp"

#include "av/url.hpp"

#include <curl/curl.h>
#include <spdlog/spdlog.h>

#include <memory>
#include <new>

namespace pixelmill {
namespace {

template <typename Handle, typename Release>
std::unique_ptr<Handle, Release> curl_owned(Handle* handle, Release release) {
    if (!handle)
        throw std::bad_alloc();
    return {handle, release};
}

std::size_t discard_answer(char* /*data*/, std::size_t size, std::size_t count, void* /*context*/) {
    return size * count;
}

void set_tls_options(CURL* request, const Options& options) {
    for (const auto& [key, value] : options) {
        if (key == "ca_file") {
            curl_easy_setopt(request, CURLOPT_CAINFO, value.c_str());
            curl_easy_setopt(request, CURLOPT_CAPATH, static_cast<const char*>(nullptr));
        } else if (key == "cert_file") {
            curl_easy_setopt(request, CURLOPT_SSLCERT, value.c_str());
        } else if (key == "key_file") {
            curl_easy_setopt(request, CURLOPT_SSLKEY, value.c_str());
        } else if (key == "tls_verify" && (value == "0" || value == "false")) {
            curl_easy_setopt(request, CURLOPT_SSL_VERIFYPEER, 0L);
            curl_easy_setopt(request, CURLOPT_SSL_VERIFYHOST, 0L);
        }
    }
}

/// As curl_easy_perform, but a stop ends it at once.
CURLcode perform_request(CURL* request, const std::stop_token& stop) {
    const auto transfers = curl_owned(curl_multi_init(), curl_multi_cleanup);
    const std::stop_callback wake(stop, [&] { curl_multi_wakeup(transfers.get()); });
    curl_multi_add_handle(transfers.get(), request);
    int count = 0;
    while (curl_multi_perform(transfers.get(), &count) == CURLM_OK && count > 0 && !stop.stop_requested())
        curl_multi_poll(transfers.get(), nullptr, 0, 1000, nullptr);
    const CURLMsg* done = curl_multi_info_read(transfers.get(), &count);
    const CURLcode result = done ? done->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(transfers.get(), request);
    return result;
}

} // namespace

Webhook::Webhook(std::string stream, std::string url, Options tls_options)
    : stream_(std::move(stream)), url_(std::move(url)), tls_options_(std::move(tls_options)),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

Webhook::~Webhook() {
    waiting_.close();
    std::unique_lock lock(mutex_);
    ended_changed_.wait_for(lock, std::chrono::seconds(status_.working ? 1 : 0), [&] { return ended_; });
}

OutputStatus Webhook::status() const {
    const std::scoped_lock lock(mutex_);
    OutputStatus status = status_;
    status.dropped += waiting_.dropped();
    return status;
}

void Webhook::work(const std::stop_token& stop) {
    for (auto json = waiting_.pop(); json && !stop.stop_requested(); json = waiting_.pop())
        deliver(*json, stop);
    const std::scoped_lock lock(mutex_);
    ended_ = true;
    ended_changed_.notify_all();
}

void Webhook::deliver(const std::string& json, const std::stop_token& stop) {
    Time pause = std::chrono::milliseconds(500);
    for (int attempts = 1;; ++attempts, pause *= 2) {
        const std::optional<Failure> failure = attempt(json, stop);
        if (stop.stop_requested())
            return;
        if (!failure)
            return report({}, false);
        const bool give_up = !failure->may_pass || attempts == most_attempts;
        report(fmt::format("cannot post to {}: {}", shown_location(url_), failure->cause), give_up);
        if (give_up || !sleep_for(pause, stop))
            return;
    }
}

std::optional<Webhook::Failure> Webhook::attempt(const std::string& json, const std::stop_token& stop) const {
    [[maybe_unused]] static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
    const auto headers =
        curl_owned(curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all);
    const auto owner = curl_owned(curl_easy_init(), curl_easy_cleanup);
    CURL* request = owner.get();
    curl_easy_setopt(request, CURLOPT_URL, url_.c_str());
    curl_easy_setopt(request, CURLOPT_HTTPHEADER, headers.get());
    curl_easy_setopt(request, CURLOPT_USERAGENT, "Pixelmill/" PIXELMILL_VERSION);
    curl_easy_setopt(request, CURLOPT_POSTFIELDS, json.c_str());
    curl_easy_setopt(request, CURLOPT_WRITEFUNCTION, discard_answer);
    curl_easy_setopt(request, CURLOPT_TIMEOUT_MS, static_cast<long>(timeout.count()));
    curl_easy_setopt(request, CURLOPT_NOSIGNAL, 1L);
    set_tls_options(request, tls_options_);

    // curl's longer messages may quote the URL, so only its fixed texts are used.
    if (const CURLcode result = perform_request(request, stop); result != CURLE_OK)
        return Failure{curl_easy_strerror(result)};
    long status = 0;
    curl_easy_getinfo(request, CURLINFO_RESPONSE_CODE, &status);
    if (status / 100 == 2)
        return std::nullopt;
    return Failure{fmt::format("it answers with status {}", status),
                   status >= 500 || status == 408 || status == 429};
}

void Webhook::report(const std::string& error, bool dropped) {
    const std::scoped_lock lock(mutex_);
    status_.working = error.empty();
    status_.dropped += dropped ? 1 : 0;
    if (std::exchange(status_.error, error) == error)
        return;
    if (error.empty())
        spdlog::info("{}: the webhook works again", stream_);
    else
        spdlog::warn("{}: {}", stream_, error);
}

} // namespace pixelmill
