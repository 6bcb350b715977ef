#pragma once

#include "core/findings/predict/comparison.h"
#include "core/trace/state/catalog.h"

#include <chrono>
#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace loaderscope::inline workbench {

struct WhatIfView {
    WhatIf question;
    /// Null until the first answer. While `busy`, it is the answer to an earlier question.
    std::shared_ptr<const std::vector<AllocatorComparison>> answer;
    /// In words: for each comparison the run's result, then each replay's.
    std::vector<std::vector<std::string>> results;
    bool busy = false;
};

/// Replays a run's requests on a thread of its own, since a long run takes seconds.
class WhatIfRunner {
public:
    WhatIfRunner() = default;
    WhatIfRunner(const WhatIfRunner&) = delete;
    WhatIfRunner& operator=(const WhatIfRunner&) = delete;
    ~WhatIfRunner() { cancel_.request_stop(); }

    void ask(const WhatIf& question);
    /// Starts a replay if the question, the space or the requests have changed. None stands for every GPU.
    void update(const RequestLog& log, SpaceId space);
    WhatIfView view(const Catalog& catalog) const;
    /// Until update() has taken the answer.
    bool busy() const { return running_.valid(); }

private:
    using Answer = std::shared_ptr<const std::vector<AllocatorComparison>>;
    /// For each GPU, the sequence of its newest request.
    using Subject = std::vector<std::pair<SpaceId, Sequence>>;

    WhatIf question_;
    std::optional<Subject> replayed_;
    std::stop_source cancel_;
    std::future<Answer> running_;
    Answer answer_;
};

}  // namespace loaderscope::inline workbench
