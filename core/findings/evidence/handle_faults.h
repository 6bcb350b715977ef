#pragma once

#include "core/findings/evidence/level_series.h"
#include "core/findings/rule.h"
#include "core/trace/events/event.h"

#include <deque>

/// The parts of `leak` and `double-free` that are about the native handles of bindings.
namespace loaderscope::inline findings {

/// The handles of one type and line keep growing in number, or are left when their process ends well.
class LeakedHandles {
public:
    void observe(const Event& event, const RunSoFar& run) {
        if (!sites_.empty() || event.as<event::HandleCreated>()) follow(event, run);
    }
    void judge(const RunSoFar& run, std::vector<Finding>& findings) const;

private:
    struct Handle {
        std::uint32_t process = 0;
        Moment created;
    };
    struct Site {
        std::map<NodeId, Handle> live;
        LevelSeries counts;
        std::uint64_t created = 0;
        std::uint64_t left = 0;
        std::uint64_t stepsThatLeftSome = 0;
        std::pair<NodeId, Moment> exhibit;
        Moment seen;
    };
    using SiteKey = std::pair<std::string, std::string>;  ///< Type and line.

    void follow(const Event& event, const RunSoFar& run);
    void noteEnd(std::uint32_t process, bool endedWell, const Moment& now);
    static Finding describe(const SiteKey& key, const Site& site, std::optional<GrowthSeries::Growth> growth,
                            const RunSoFar& run);

    std::map<SiteKey, Site> sites_;
    std::map<NodeId, Site*> siteOfHandle_;
};

/// A handle is disposed more often than it was acquired.
class RepeatedDisposals {
public:
    void observe(const Stamp& stamp, const event::HandleDisposed& disposal, const RunSoFar& run);
    void judge(const RunSoFar& run, Judgement& judgement) const;

private:
    using HandleKey = std::tuple<std::uint32_t, std::uint64_t, std::string>;  ///< Process, value and type.
    struct Disposed {
        event::ObjectCreated object;
        Moment created;
        Moment disposed;
    };
    struct Incident {
        Disposed handle;
        Moment again;
        std::uint64_t count = 0;
    };

    std::map<HandleKey, Disposed> disposed_;
    std::deque<HandleKey> oldestFirst_;
    std::map<std::string, Incident> incidents_;  ///< By type and line.
    bool hasForgotten_ = false;
    bool mayHaveMissedOne_ = false;
};

}  // namespace loaderscope::inline findings
