#include "app/options/command_options.h"

#include "app/options/dataset_options.h"

namespace loaderscope::options {
namespace {

void addMoreTraces(CLI::App& app, Invocation& call) {
    const auto take = [&call](const CLI::results_t& words) {
        call.morePaths.assign(words.begin(), words.end());
        return true;
    };
    app.add_option("more", take, "The traces of a run's other ranks or machines")
        ->expected(0, -1)
        ->allow_extra_args()
        ->type_name("TRACE");
}

void addThemeOption(CLI::App& app, Invocation& call) {
    addChoice(app, "--theme", {"light", "dark"}, "Default: the desktop's",
              [&](const std::string& text, int) { call.theme = text; });
}

void addWebOptions(CLI::App& app, Invocation& call) {
    CLI::Option* web =
        addNumber<std::uint16_t>(app, "--web", call.webPort, "Show the window in a browser, with no display here")
            ->type_name("[PORT]");
    addText(app, "--web-host", "The host name of a proxy in front of that, such as a JupyterHub",
            [&](const std::string& text) { call.webHosts.push_back(text); })
        ->trigger_on_parse()
        ->type_name("NAME")
        ->needs(web);
}

void addViewOptions(CLI::App& app, Invocation& call) {
    addChoice(app, "--workspace", {"data", "batches", "memory", "ownership"}, "The workspace to show",
              [&](const std::string& text, int) { call.workspace = text; });
    addChoice(app, "--memory-view", {"owners", "map", "lifetimes", "flame", "what-if"},
              "The view to show in the Memory workspace",
              [&](const std::string& text, int) { call.memoryView = text; });
    addChoice(app, "--batch-view", {"layout", "ledger", "values", "text", "stages", "lines", "what-if"},
              "The lower view to show in the Batches workspace",
              [&](const std::string& text, int) { call.batchView = text; });
    addThemeOption(app, call);
    addPath(app, "--tokenizer", call.tokenizer,
            "A tokenizer.json for a dataset's tokens; default: one beside the data");
    addNumber<std::uint64_t>(app, "--batch", call.batch, "Put the cursor on this batch");
}

void parseSize(const std::string& text, Invocation& call) {
    const std::size_t cross = text.find('x');
    if (cross == std::string::npos) throw CLI::ValidationError("--size", "write it as WIDTHxHEIGHT, such as 1600x960");
    call.width = parseWhole<int>("--size", text.substr(0, cross));
    call.height = parseWhole<int>("--size", text.substr(cross + 1));
    if (call.width < 1024 || call.height < 640 || std::max(call.width, call.height) > 8192) {
        throw CLI::ValidationError("--size", "choose from 1024x640 to 8192x8192");
    }
}

void addTraceOptions(CLI::App& app, Invocation& call) {
    addPath(app, "-o,--output", call.output, "The trace; default: loaderscope-DATE-TIME.lstrace");
    app.add_flag("--keep-contents", call.record.keepsContents, "Store up to 2 MiB of each batch's values in the trace");
    app.add_flag("--keep-source", call.record.keepsSource,
                 "Store the whole text of the program's source files in the trace");
}

void addProgramOptions(CLI::App& app, Invocation& call) {
    addTraceOptions(app, call);
    app.allow_extras();
    app.footer(fmt::format("Put the program after --, as in: loaderscope {} -o run.lstrace -- python train.py",
                           app.get_name()));
}

void addRecordOptions(CLI::App& app, Invocation& call) {
    RecordOptions& record = call.record;
    addProgramOptions(app, call);
    app.add_flag("--paused", record.startsPaused, "Hold the first batch until a window opens the trace");
    addSeconds(app, "--timeout", "End the program after this long, and exit with 124",
               [&](double seconds) { record.timeoutSeconds = seconds; });
    app.add_flag("--exact-name", record.keepsName, "Under a launcher, add no rank or node to the trace's name");
    app.add_flag("--all-allocations", record.allAllocations, "Record blocks under 4 KiB too");
    app.add_flag("!--no-guard", record.guardsAliases, "Let tensors go on using freed memory, unreported");
    app.add_option("--max-size", record.maxBytes, "Past this, the trace's middle is summed up; default: 1GiB")
        ->transform(CLI::AsSizeValue(false).description(""))
        ->type_name("SIZE");
}

CLI::App& addCommand(CLI::App& app, Invocation& call, Command command, const std::string& name,
                     const std::string& help) {
    CLI::App& sub = *app.add_subcommand(name, help)->group("Commands");
    sub.preparse_callback([&call, command](std::size_t) {
        call.command = command;
        if (command == Command::Run || command == Command::Predict) call.loader = {};
    });
    if (command != Command::Screenshot && command != Command::Record && command != Command::Debug &&
        command != Command::Export)
        sub.add_flag("--json", call.json, "Print one JSON object");
    return sub;
}

void addTraceCommands(CLI::App& app, Invocation& call) {
    const std::string run = "A .lstrace file, a folder of them, or a PyTorch memory snapshot";
    CLI::App& show = addCommand(app, call, Command::Show, "show", "Print a recorded batch as the model got it");
    addPath(show, "trace", call.path, "A .lstrace file, or a folder of them")->required();
    addMoreTraces(show, call);
    addNumber<std::uint64_t>(show, "--batch", call.batch, "Counted from 0 through all epochs; default: 0");

    CLI::App& report = addCommand(app, call, Command::Report, "report", "Print the findings of a trace or snapshot");
    addPath(report, "trace", call.path, run)->required();
    addMoreTraces(report, call);
    addPath(report, "--html", call.html, "Also write the report as one page, with images");
    addChoice(report, "--fail-on", {"error", "warning", "note", "never"},
              "The mildest finding that makes the status 1, as a cut trace then does; default: warning",
              [&](const std::string& text, int) { call.failOn = text; });

    CLI::App& where =
        addCommand(app, call, Command::Where, "where", "Say where each rank and worker of a running job is");
    addPath(where, "trace", call.path, "The .lstrace file that is being recorded, or a folder of them")->required();
    addMoreTraces(where, call);

    CLI::App& compare = addCommand(app, call, Command::Compare, "compare", "Say what changed between two runs");
    addPath(compare, "before", call.path, run)->required();
    addText(compare, "after", "Likewise", [&](const std::string& text) { call.morePaths = {text}; })
        ->type_name("PATH")
        ->required();

    CLI::App& convert =
        addCommand(app, call, Command::Export, "export", "Write a run for Perfetto, SQLite or Graphviz");
    addPath(convert, "trace", call.path, run)->required();
    addMoreTraces(convert, call);
    addChoice(convert, "--to", {"perfetto", "sqlite", "dot"}, "The timeline, tables, or the ownership graph",
              [&](const std::string& text, int) { call.exportFormat = text; })
        ->required();
    addPath(convert, "-o,--output", call.output, "The file to write")->required();
    addNumber<std::uint64_t>(convert, "--batch", call.batch, "For dot: the graph as this batch is delivered");
}

/// Two of the built-in loader's options also ask about a recorded one.
void addPaceOptions(CLI::App& predict, Invocation& call) {
    const auto asked = std::make_shared<PaceQuestion>();
    addNumber<std::uint32_t>(predict, "--cores", asked->cores,
                             "For a trace: the cores of each rank; default: as recorded");
    predict.add_flag("--persistent-workers", asked->keepsWorkers, "For a trace: as persistent_workers=True");
    predict.add_flag("--out-of-order", asked->isOutOfOrder, "For a trace: as in_order=False");
    addLoaderOptions(predict, call.loader);
    predict.final_callback([&predict, &call, asked] {
        if (predict.count("--workers") > 0) asked->workers = call.loader.workers;
        if (predict.count("--prefetch") > 0) asked->prefetch = call.loader.prefetch;
        if (asked->workers || asked->prefetch || asked->cores || asked->keepsWorkers || asked->isOutOfOrder)
            call.pace = *asked;
    });
}

void addCommands(CLI::App& app, Invocation& call) {
    const auto add = [&](Command command, const std::string& name, const std::string& help) -> CLI::App& {
        return addCommand(app, call, command, name, help);
    };
    const auto addDataset = [&](CLI::App& sub, const std::string& help) {
        addPath(sub, "path", call.path, help);
        addOpenOptions(sub, call.open);
    };

    addDataset(add(Command::Info, "info", "Describe a dataset, trace or snapshot"),
               "A dataset, a trace or a PyTorch memory snapshot");

    CLI::App& sample = add(Command::Sample, "sample", "Print one sample");
    addDataset(sample, "A dataset");
    addNumber<std::uint64_t>(sample, "index", call.sampleIndex, "Counted from 0");

    CLI::App& check = add(Command::Check, "check", "Read every byte and decode every image and sound");
    addDataset(check, "A dataset");
    check.add_flag("--checksums-only", call.checksumsOnly, "Only verify framing and checksums");
    CLI::Option* distributed = check.add_flag("--distributed", call.distributed,
                                              "Share the shards among the tasks of srun, mpirun or torchrun");
    addPath(check, "--work", call.workFolder, "A folder that all tasks see; default: loaderscope-check")
        ->needs(distributed);

    CLI::App& run = add(Command::Run, "run", "Run the built-in loader without a window");
    addPath(run, "-o,--output", call.output, "Save the run as a trace");
    run.add_flag("--list-batches", call.listBatches, "Print each batch's sample indices");
    const auto saveBatch = [&](const CLI::results_t& words) {
        call.saveBatch = {parseWhole<std::uint64_t>("--save-batch", words.at(0)), words.at(1)};
        return true;
    };
    run.add_option("--save-batch", saveBatch, "Write batch N, counted from 0 through all epochs")
        ->type_size(2)
        ->type_name("N FILE.npz");
    addLoaderOptions(run, call.loader);
    addDataset(run, "A dataset");

    CLI::App& example = add(Command::Example, "example", "Run a small program with a known fault, or list them");
    example.add_option("name", call.example, "Which example; leave it out for the list");
    example.add_flag("--fixed", call.fixed, "Run the fixed version");
    addPath(example, "-o,--output", call.output, "Save the run as a trace");

    addRecordOptions(add(Command::Record, "record", "Run your own program, and find its loader's faults"), call);

    CLI::App& block = add(Command::RecordBlock, "record-block", "For `with loaderscope.record()` alone");
    addTraceOptions(*block.group(""), call);

    CLI::App& debug = add(Command::Debug, "debug", "Run your own program in the window, paused at its first batch");
    addProgramOptions(debug, call);
    addThemeOption(debug, call);
    addWebOptions(debug, call);

    addTraceCommands(app, call);

    CLI::App& predict =
        add(Command::Predict, "predict", "Say how fast other workers would be, or how much GPU memory is needed");
    addText(predict, "--alloc-conf", "As PYTORCH_ALLOC_CONF; by default the usual settings are compared",
            [&](const std::string& text) { call.allocConf = text; });
    predict
        .add_option_function<std::uint64_t>(
            "--capacity", [&](std::uint64_t bytes) { call.capacityBytes = bytes; },
            "What the allocator may reserve, such as 24GiB")
        ->transform(CLI::AsSizeValue(false).description(""))
        ->type_name("SIZE");
    addPaceOptions(predict, call);
    addDataset(predict, "A snapshot or trace to replay, or a dataset for the built-in loader");

    CLI::App& screenshot =
        add(Command::Screenshot, "screenshot", "Draw the window to a PNG or SVG file, with no display");
    addPath(screenshot, "-o,--output", call.output, "The image; SVG if its name ends so")->required();
    screenshot.add_option("--view", call.view, "Only the view of this name, such as Timeline")->type_name("NAME");
    addText(screenshot, "--size", "Default: 1600x960", [&](const std::string& text) {
        parseSize(text, call);
    })->type_name("WxH");
    addViewOptions(screenshot, call);
    addLoaderOptions(screenshot, call.loader);
    addDataset(screenshot, "A dataset, trace or snapshot");
    addMoreTraces(screenshot, call);

    add(Command::Doctor, "doctor", "Say what is built in, what is found here, and how to get the rest");
}

}  // namespace

void describeCommandLine(CLI::App& app, Invocation& call) {
    addCommands(app, call);
    addPath(app, "path", call.path, "A dataset, trace or snapshot to open in the window");
    addMoreTraces(app, call);
    addViewOptions(app, call);
    addWebOptions(app, call);
    addLoaderOptions(app, call.loader);
    addOpenOptions(app, call.open);
}

}  // namespace loaderscope::options
