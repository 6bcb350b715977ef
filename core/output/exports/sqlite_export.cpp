#include "core/base/atomic_file.h"
#include "core/output/exports/exports.h"
#include "core/trace/events/event.h"

#include <fmt/format.h>
#include <sqlite3.h>

namespace loaderscope::inline output {
namespace {

constexpr const char* schema = R"(
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA user_version = 1; BEGIN;
CREATE TABLE run (title TEXT, source TEXT, events INTEGER, batches INTEGER, duration_ns INTEGER, complete INTEGER);
CREATE TABLE loaders (id INTEGER PRIMARY KEY, name TEXT, rank INTEGER, world_size INTEGER, batch_size INTEGER,
    workers INTEGER, dataset_size INTEGER, stack INTEGER);
CREATE TABLE batches (id INTEGER PRIMARY KEY, loader INTEGER, epoch INTEGER, number INTEGER, worker INTEGER,
    began_ns INTEGER, ready_ns INTEGER, delivered_ns INTEGER, wait_ns INTEGER, consumed_ns INTEGER, loss REAL,
    stepped_ns INTEGER);
CREATE TABLE samples (batch INTEGER, slot INTEGER, sample INTEGER, key TEXT, file TEXT, offset INTEGER, bytes INTEGER,
    error TEXT);
CREATE TABLE stages (batch INTEGER, sample INTEGER, worker INTEGER, stage TEXT, ended_ns INTEGER, duration_ns INTEGER);
CREATE TABLE tensors (batch INTEGER, field TEXT, dtype TEXT, shape TEXT, strides TEXT, block INTEGER, time_ns INTEGER);
CREATE TABLE spaces (id INTEGER PRIMARY KEY, name TEXT, capacity INTEGER);
CREATE TABLE blocks (id INTEGER PRIMARY KEY, space INTEGER, address INTEGER, bytes INTEGER, batch INTEGER,
    allocated_ns INTEGER, stack INTEGER, freed_ns INTEGER, freed_stack INTEGER);
CREATE TABLE frames (stack INTEGER, depth INTEGER, function TEXT, file TEXT, line INTEGER, is_user INTEGER,
    PRIMARY KEY (stack, depth));
CREATE TABLE findings (kind TEXT, severity TEXT, title TEXT, message TEXT, fix TEXT, time_ns INTEGER, stack INTEGER);
CREATE TABLE not_measured (kind TEXT, why TEXT);
CREATE TABLE partly_measured (kind TEXT, share REAL, why TEXT);
CREATE TABLE notices (text TEXT);
)";

/// Remembers its first failure, and then does nothing.
class Database {
public:
    explicit Database(const std::filesystem::path& path) {
        sqlite3* opened = nullptr;
        const int status = sqlite3_open(std::filesystem::absolute(path).c_str(), &opened);
        connection_.reset(opened);
        check(status);
    }

    const std::string& failure() const { return failure_; }

    void execute(const char* statements) {
        if (failure_.empty()) check(sqlite3_exec(connection_.get(), statements, nullptr, nullptr, nullptr));
    }

    /// `sql` must be a literal, since it is known again by its address.
    template <class... Values> void run(const char* sql, const Values&... values) {
        if (!failure_.empty()) return;
        Statement& statement = statements_[sql];
        if (!statement) {
            sqlite3_stmt* prepared = nullptr;
            if (!check(sqlite3_prepare_v2(connection_.get(), sql, -1, &prepared, nullptr))) return;
            statement.reset(prepared);
        }
        int place = 0;
        (bind(statement.get(), ++place, values), ...);
        check(sqlite3_step(statement.get()));
        sqlite3_reset(statement.get());
    }

private:
    struct Closer {
        void operator()(sqlite3* connection) const { sqlite3_close(connection); }
        void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
    };
    using Statement = std::unique_ptr<sqlite3_stmt, Closer>;

    /// An absent value, an id of None and an empty text are NULL.
    template <class Value> static void bind(sqlite3_stmt* statement, int place, const Value& value) {
        sqlite3_bind_null(statement, place);
        if constexpr (std::is_convertible_v<Value, std::string_view>) {
            if (const std::string_view text = value; !text.empty())
                sqlite3_bind_text64(statement, place, text.data(), text.size(), SQLITE_STATIC, SQLITE_UTF8);
        } else if constexpr (requires { value.has_value(); }) {
            if (value) bind(statement, place, *value);
        } else if constexpr (std::is_floating_point_v<Value>) {
            sqlite3_bind_double(statement, place, value);
        } else if (!std::is_enum_v<Value> || value != Value{}) {
            sqlite3_bind_int64(statement, place, static_cast<sqlite3_int64>(value));
        }
    }

    bool check(int status) {
        if (status != SQLITE_OK && status != SQLITE_DONE && failure_.empty())
            failure_ = sqlite3_errmsg(connection_.get());
        return failure_.empty();
    }

    std::unique_ptr<sqlite3, Closer> connection_;
    std::map<const char*, Statement> statements_;
    std::string failure_;
};

void insertEvent(Database& tables, const Event& event, const Moment& now) {
    if (const auto* block = event.as<event::Allocated>()) {
        tables.run("INSERT OR IGNORE INTO blocks VALUES (?, ?, ?, ?, ?, ?, ?, NULL, NULL)", block->block, block->space,
                   block->address, block->bytes, block->batch, now.timeNs, now.stack);
    } else if (const auto* freed = event.as<event::Freed>()) {
        tables.run("UPDATE blocks SET freed_ns = ?, freed_stack = ? WHERE id = ? AND freed_ns IS NULL", now.timeNs,
                   now.stack, freed->block);
    } else if (const auto* assigned = event.as<event::BlockAssigned>()) {
        tables.run("UPDATE blocks SET batch = ? WHERE id = ?", assigned->batch, assigned->block);
    } else if (const auto* stage = event.as<event::StageEnded>()) {
        tables.run("INSERT INTO stages VALUES (?, ?, ?, ?, ?, ?)", stage->batch, stage->sample, stage->worker,
                   stage->stage, now.timeNs, stage->durationNs);
    } else if (const auto* read = event.as<event::SampleRead>()) {
        tables.run("INSERT INTO samples VALUES (?, ?, ?, ?, ?, ?, ?, NULL)", read->batch, read->slot, read->sample,
                   read->key, read->file, read->offsetBytes, read->bytes);
    } else if (const auto* failed = event.as<event::SampleFailed>()) {
        tables.run("INSERT INTO samples VALUES (?, NULL, ?, ?, ?, ?, NULL, ?)", failed->batch, failed->sample,
                   failed->key, failed->file, failed->offsetBytes, failed->message);
    } else if (const auto* tensor = event.as<event::TensorDescribed>(); tensor && !tensor->field.empty()) {
        tables.run("INSERT INTO tensors VALUES (?, ?, ?, ?, ?, ?, ?)", tensor->batch, tensor->field,
                   nameOf(tensor->dtype), fmt::format("[{}]", fmt::join(tensor->shape, ", ")),
                   fmt::format("[{}]", fmt::join(tensor->strides, ", ")), tensor->block, now.timeNs);
    } else if (const auto* began = event.as<event::BatchBegan>()) {
        tables.run("INSERT OR IGNORE INTO batches VALUES (?, ?, ?, ?, ?, ?, NULL, NULL, NULL, NULL, NULL, NULL)",
                   began->batch, began->loader, began->epoch, began->number, began->worker, now.timeNs);
    } else if (const auto* ready = event.as<event::BatchReady>()) {
        tables.run("UPDATE batches SET ready_ns = ? WHERE id = ?", now.timeNs, ready->batch);
    } else if (const auto* delivered = event.as<event::BatchDelivered>()) {
        tables.run("UPDATE batches SET delivered_ns = ?, wait_ns = ? WHERE id = ?", now.timeNs, delivered->waitNs,
                   delivered->batch);
    } else if (const auto* consumed = event.as<event::BatchConsumed>()) {
        tables.run("UPDATE batches SET consumed_ns = ? WHERE id = ?", now.timeNs, consumed->batch);
    } else if (const auto* seen = event.as<event::LossSeen>()) {
        tables.run("UPDATE batches SET loss = ? WHERE id = ?", double{seen->loss()}, seen->batch);
    } else if (const auto* taken = event.as<event::StepTaken>()) {
        tables.run("UPDATE batches SET stepped_ns = ? WHERE id = ?", now.timeNs, taken->last);
    }
}

void insertReport(Database& tables, const Report& report) {
    const Catalog& catalog = report.catalog;
    tables.run("INSERT INTO run VALUES (?, ?, ?, ?, ?, ?)", catalog.source.title, catalog.source.kind, report.events,
               report.batches, report.durationNs, !report.cutShort);
    for (const auto& [id, loader] : catalog.loaders) {
        tables.run("INSERT INTO loaders VALUES (?, ?, ?, ?, ?, ?, ?, ?)", id, loader.name, loader.rank,
                   loader.worldSize, loader.batchSize, loader.workers, loader.datasetSize, catalog.loaderStacks.at(id));
    }
    for (const auto& [id, space] : catalog.spaces)
        tables.run("INSERT INTO spaces VALUES (?, ?, ?)", id, space.name, space.capacityBytes);
    for (const auto& [id, frames] : catalog.stacks) {
        for (const StackFrame& frame : frames) {
            tables.run("INSERT INTO frames VALUES (?, ?, ?, ?, ?, ?)", id, &frame - frames.data(), frame.function,
                       frame.file, frame.line, frame.isUser);
        }
    }
    for (const Finding& finding : report.verdict.findings) {
        tables.run("INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?, ?)", finding.kind, nameOf(finding.severity),
                   finding.title, finding.message, finding.fix, finding.at.timeNs,
                   finding.sites.empty() ? StackId::None : finding.sites.front().at.stack);
    }
}

void insertLimits(Database& tables, const Report& report) {
    for (const auto& [kind, why] : report.verdict.notMeasured)
        tables.run("INSERT INTO not_measured VALUES (?, ?)", kind, why);
    for (const PartlyMeasured& entry : report.verdict.partlyMeasured)
        tables.run("INSERT INTO partly_measured VALUES (?, ?, ?)", entry.kind, entry.share(), entry.why);
    const Catalog& catalog = report.catalog;
    std::vector<std::string> notices = catalog.noticesAndGaps();
    if (catalog.summarised.events > 0) {
        notices.push_back(catalog.whatWasThinned());
    }
    for (const std::string& notice : notices) tables.run("INSERT INTO notices VALUES (?)", notice);
}

}  // namespace

Result<Report> exportToSqlite(const TraceReader& trace, const std::filesystem::path& path,
                              const std::filesystem::path& output) {
    LS_ASSIGN(AtomicFile file, AtomicFile::create(output));
    Database tables(file.temporaryPath());
    tables.execute(schema);
    Report report = reportOnTrace(
        trace, path, [&](const Event& event, const RuleSet& rules) { insertEvent(tables, event, rules.state().now); });
    insertReport(tables, report);
    insertLimits(tables, report);
    tables.execute("CREATE INDEX samples_by_batch ON samples (batch); COMMIT;");
    if (!tables.failure().empty()) {
        return fail({.cause = "cannot write the database: " + tables.failure(),
                     .fix = "check that the disk has room",
                     .kind = ErrorKind::System,
                     .file = output});
    }
    LS_TRY(file.commit());
    return report;
}

}  // namespace loaderscope::inline output
