#pragma once

#include "core/workbench/job_pool.h"

#include <QObject>

namespace loaderscope::ui {

/// Computes one thing at a time on the pool for a view, and hands it only the answer to its newest request.
class LatestJob {
public:
    LatestJob(QObject& view, JobPool& pool) : view_(view), pool_(pool) {}
    LatestJob(const LatestJob&) = delete;
    LatestJob& operator=(const LatestJob&) = delete;
    ~LatestJob() { pool_.cancelAndWait(this); }

    /// `take` gets a shared pointer to what `compute` returned, on the view's thread.
    template <class Compute, class Take> void run(const Compute& compute, const Take& take) {
        pool_.replace(this, {[this, compute, take, request = ++requests_] {
                          const auto answer = std::make_shared<const decltype(compute())>(compute());
                          const auto deliver = [this, take, request, answer] {
                              if (request == requests_) take(answer);
                          };
                          QMetaObject::invokeMethod(&view_, deliver, Qt::QueuedConnection);
                      }});
    }

    void drop() { ++requests_; }

private:
    QObject& view_;
    JobPool& pool_;
    std::uint64_t requests_ = 0;
};

}  // namespace loaderscope::ui
