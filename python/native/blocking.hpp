// How Python calls the pipeline: without the GIL, one thread at a time for each object, and so that Ctrl-C
// works.
#pragma once

#include "core/error.hpp"
#include "python/native/process_state.hpp"

#include <pybind11/pybind11.h>

#include <functional>
#include <future>
#include <mutex>
#include <stop_token>

namespace pixelmill::python {

namespace py = pybind11;

/// The longest that a signal waits for its handler.
inline constexpr std::chrono::milliseconds signal_interval(50);

/// Messages hold file names, which may be any bytes.
inline py::object text_of(std::string_view bytes) {
    return py::reinterpret_steal<py::object>(
        PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "backslashreplace"));
}

inline py::object logger() {
    return py::module_::import("logging").attr("getLogger")("pixelmill");
}

inline void pass_on_log() {
    while (const std::optional<LogMessage> message = next_log_message())
        logger().attr("log")(10 * static_cast<int>(message->level), "%s", text_of(message->text));
}

/// Throws what a signal's handler raises, such as KeyboardInterrupt.
inline void run_signal_handlers() {
    if (PyErr_CheckSignals() != 0)
        throw py::error_already_set();
}

/// Not pybind11's guard, which takes the GIL back in a destructor. At exit Python ends a daemon thread by
/// unwinding its stack from there, and that would abort the process.
inline std::exception_ptr failure_without_gil(const std::function<void()>& work) {
    std::exception_ptr failure;
    PyThreadState* thread = PyEval_SaveThread();
    try {
        work();
    } catch (...) {
        failure = std::current_exception();
    }
    PyEval_RestoreThread(thread);
    return failure;
}

inline void without_gil(const std::function<void()>& work) {
    require_usable_process();
    const std::exception_ptr failure = failure_without_gil(work);
    pass_on_log();
    if (failure)
        std::rethrow_exception(failure);
}

/// For work that may take long. It runs in another thread, since only this one can handle signals.
inline void interruptibly(const std::function<void(const std::stop_token&)>& work) {
    require_usable_process();
    const std::stop_source stop;
    std::future<void> done = std::async(std::launch::async, work, stop.get_token());
    try {
        for (bool finished = false; !finished; run_signal_handlers())
            without_gil([&] { finished = done.wait_for(signal_interval) == std::future_status::ready; });
    } catch (const py::error_already_set&) {
        std::stop_source(stop).request_stop();
        failure_without_gil([&] { done.wait(); });
        throw;
    }
    done.get();
}

/// Owns an object of the pipeline for a Python object, which any thread may use or close.
template <typename Object>
class Guarded {
public:
    Guarded() = default;
    Guarded(const Guarded&) = delete;
    Guarded& operator=(const Guarded&) = delete;
    ~Guarded() { close(); }

    // Call these two without the GIL.
    template <typename... Arguments>
    void open(Arguments&&... arguments) {
        object_ = std::make_unique<Object>(std::forward<Arguments>(arguments)...);
    }

    template <typename Work>
    auto use(const Work& work) {
        const std::scoped_lock lock(mutex_);
        if (!object_)
            throw UsageError("it has been closed");
        return work(*object_);
    }

    void close() {
        // After a fork it is the parent's, and so is any unfinished file.
        if (is_unusable_fork())
            return static_cast<void>(object_.release());
        failure_without_gil([this] {
            const std::scoped_lock lock(mutex_);
            object_.reset();
        });
    }

private:
    std::mutex mutex_;
    std::unique_ptr<Object> object_;
};

} // namespace pixelmill::python
