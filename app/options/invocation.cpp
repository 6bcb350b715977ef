#include "app/options/invocation.h"

#include "app/options/installation.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <charconv>
#include <fmt/format.h>

namespace loaderscope {
namespace {

template <class Number> Number parseWhole(std::string_view option, std::string_view text) {
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc() && end == text.data() + text.size()) return value;
    throw CLI::ValidationError(std::string(option),
                               fmt::format("\"{}\" is not a whole number from {} to {}", text,
                                           std::numeric_limits<Number>::min(), std::numeric_limits<Number>::max()));
}

CLI::Option* addText(CLI::App& app, const std::string& name, const std::string& help,
                     const std::function<void(const std::string&)>& take) {
    return app.add_option_function<std::string>(name, take, help);
}

// CLI11's own conversion reads "010" as octal and wraps "-1" round, so numbers are parsed here.
template <class Number, class Target>
CLI::Option* addNumber(CLI::App& app, const std::string& name, Target& target, const std::string& help) {
    return addText(app, name, help,
                   [name, &target](const std::string& text) { target = parseWhole<Number>(name, text); })
        ->type_name("N");
}

CLI::Option* addPath(CLI::App& app, const std::string& name, std::filesystem::path& target, const std::string& help) {
    return addText(app, name, help, [&target](const std::string& text) { target = text; })->type_name("PATH");
}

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

/// `take` gets the position of the word among `choices`.
CLI::Option* addChoice(CLI::App& app, const std::string& name, const std::vector<std::string>& choices,
                       const std::string& help, const std::function<void(const std::string&, int)>& take) {
    const auto choose = [=](const std::string& text) {
        const auto found = std::ranges::find(choices, text);
        if (found == choices.end())
            throw CLI::ValidationError(name, fmt::format("\"{}\" is not one of {}", text, fmt::join(choices, ", ")));
        take(text, static_cast<int>(found - choices.begin()));
    };
    return addText(app, name, help, choose)->type_name(fmt::format("{}", fmt::join(choices, "|")));
}

CLI::Option* addDtype(CLI::App& app, const std::string& name, std::optional<DType>& target, const std::string& help) {
    const auto take = [name, &target](const std::string& text) {
        target = dtypeNamed(text);
        if (!target || isNarrowFloat(*target))
            throw CLI::ValidationError(name, fmt::format("\"{}\" is not a NumPy type such as float16 or int32", text));
    };
    return addText(app, name, help, take)->type_name("DTYPE");
}

CLI::Option* addSeconds(CLI::App& app, const std::string& name, const std::string& help,
                        const std::function<void(double)>& take) {
    return addText(app, name, help,
                   [name, take](const std::string& text) {
                       double seconds = 0;
                       const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seconds);
                       if (error != std::errc() || end != text.data() + text.size() || !(seconds > 0))
                           throw CLI::ValidationError(name,
                                                      fmt::format("\"{}\" is not a number of seconds above 0", text));
                       take(seconds);
                   })
        ->type_name("SECONDS");
}

void addPythonOptions(CLI::App& app, OpenOptions& open) {
    const auto python = [&open]() -> PythonOptions& { return open.python ? *open.python : open.python.emplace(); };
    const std::string group = "Your own dataset, in the place of a path";
    CLI::Option* dataset = addText(app, "--dataset", "Run this function or class, and read the dataset that it gives",
                                   [python](const std::string&) { python(); })
                               ->group(group)
                               ->type_name("MODULE:NAME");
    addText(app, "--python", "The Python to run it with; default: python3",
            [python](const std::string& text) { python().interpreter = text; })
        ->group(group)
        ->type_name("PATH")
        ->needs(dataset);
    addSeconds(app, "--dataset-timeout", "For making it, and for each sample; default: 60",
               [python](double seconds) { python().timeoutSeconds = seconds; })
        ->group(group)
        ->needs(dataset);
    addText(app, "--max-samples", "How many to read of an iterable one; default: 10000",
            [python](const std::string& text) {
                python().mostSamples = parseWhole<std::uint64_t>("--max-samples", text);
                if (python().mostSamples == 0) throw CLI::ValidationError("--max-samples", "it must be 1 or more");
            })
        ->group(group)
        ->type_name("N")
        ->needs(dataset);
}

/// A command that reads a dataset takes either a path or --dataset. With the second, its next word is no path.
void settleDataset(const CLI::App& command, Invocation& call) {
    const CLI::Option* python = command.get_option_no_throw("--dataset");
    if (!python) return;
    bool hasPath = command.count("path") > 0;
    if (call.command == Command::Sample && command.count("index") == 0) {
        if (!call.open.python || !hasPath) throw CLI::RequiredError(hasPath || call.open.python ? "index" : "path");
        call.sampleIndex = parseWhole<std::uint64_t>("index", call.path.native());
        hasPath = false;
    }
    if (!call.open.python) {
        if (!hasPath && call.command != Command::Window) throw CLI::RequiredError("path");
        return;
    }
    if (hasPath || call.open.format || call.open.parts != PartNaming{} || call.distributed)
        throw CLI::ValidationError("--dataset", "it takes no path, --format, part names or --distributed");
    call.path = python->results().back();
    if (call.path.empty()) throw CLI::ValidationError("--dataset", "write it as my_module:make_dataset");
}

void addOpenOptions(CLI::App& app, OpenOptions& open) {
    const std::string dataset = "Dataset";
    addText(app, "--format", "Read it as this format, instead of detecting one",
            [&](const std::string& text) { open.format = text; })
        ->group(dataset)
        ->type_name("NAME");
    addText(app, "--split", "Default: train, or else the first", [&](const std::string& text) { open.split = text; })
        ->group(dataset)
        ->type_name("NAME");
    addDtype(app, "--dtype", open.tokenDtype, "Of the tokens in a flat file, such as uint16")->group(dataset);
    addNumber<std::uint64_t>(app, "--sequence-length", open.sequenceLength, "Tokens in each sample of a flat file")
        ->group(dataset);

    addChoice(app, "--header", {"yes", "no"}, "Whether a CSV file's first row names its columns",
              [&](const std::string& text, int) { open.hasHeader = text == "yes"; })
        ->group(dataset);
    const auto takeDelimiter = [&](const std::string& text) {
        open.delimiter = text == "tab" || text == "\\t" ? "\t" : text;
        if (open.delimiter->size() != 1 || open.delimiter->find_first_of("\"\r\n") != std::string::npos)
            throw CLI::ValidationError("--delimiter", "it must be `tab`, or one ASCII character that is no quote");
    };
    addText(app, "--delimiter", "Between a CSV file's cells: a character, or tab", takeDelimiter)
        ->group(dataset)
        ->type_name("X");
    addText(app, "--encoding", "Of text that is not UTF-8, such as windows-1252",
            [&](const std::string& text) { open.encoding = text; })
        ->group(dataset)
        ->type_name("NAME");

    addPythonOptions(app, open);

    PartNaming& parts = open.parts;
    const std::string group = "OFRecord part names (found from the folder when left out)";
    addNumber<std::uint32_t>(app, "--part-count", parts.count, "Number of parts")->group(group);
    addText(app, "--part-prefix", "Text before a part's number", [&](const std::string& text) {
        parts.prefix = text;
    })->group(group);
    addNumber<int>(app, "--part-suffix-length", parts.suffixLength, "Digits in a part's number; -1 for no padding")
        ->group(group);
}

void addLoaderOptions(CLI::App& app, LoaderSettings& loader) {
    app.option_defaults()->group("Loader");
    addNumber<std::uint64_t>(app, "--batch-size", loader.batchSize, "Samples per batch");
    addNumber<std::uint32_t>(app, "--workers", loader.workers, "Worker threads; with 0 the consumer loads");
    addNumber<std::uint32_t>(app, "--prefetch", loader.prefetch, "Batches loaded ahead by each worker");
    app.add_flag("--drop-last", loader.dropLast, "Leave out a short last batch");
    addNumber<std::uint32_t>(app, "--epochs", loader.epochs, "Passes over the dataset");
    app.add_flag("--pin-memory,!--no-pin-memory", loader.pinMemory, "Stage batches in page-locked memory");
    app.add_flag("--shuffle", loader.shuffle, "Order epoch E by torch.randperm with seed S + E");
    addNumber<std::uint64_t>(app, "--seed", loader.seed, "Seed S of the shuffle and of random transforms");
    addNumber<std::uint32_t>(app, "--rank", loader.rank, "As in DistributedSampler");
    addNumber<std::uint32_t>(app, "--world-size", loader.worldSize, "As in DistributedSampler");
    app.add_flag("--stream", loader.stream, "Give each rank whole shards; --shuffle deals them anew each epoch");
    addNumber<std::uint64_t>(app, "--shuffle-buffer", loader.shuffleBuffer,
                             "Stream through a buffer of N samples; 1024 with --stream --shuffle");
    addChoice(app, "--collate", {"auto", "stack", "pad", "list"}, "How samples become a batch",
              [&](const std::string&, int index) { loader.collate = static_cast<CollateMode>(index); });
    addChoice(app, "--contiguity", {"auto", "contiguous", "noncontiguous"}, "One buffer per field, or one per sample",
              [&](const std::string&, int index) { loader.contiguity = static_cast<ContiguityMode>(index); });
    addNumber<std::uint32_t>(app, "--step-ms", loader.stepMs, "Milliseconds that the consumer holds each batch");
    app.add_option("--device", loader.device, "Default: CUDA where there is a GPU, else simulated")
        ->type_name("cpu|simulated|cuda[:N]");
    app.add_option("--gpu-capacity", loader.simulatedGpuBytes, "Memory of the simulated GPU, such as 512MiB")
        ->transform(CLI::AsSizeValue(false).description(""))
        ->type_name("SIZE");

    app.option_defaults()->group("Image transforms, in this order");
    app.add_flag("!--no-decode", loader.decode, "Leave images and sounds encoded");
    addNumber<std::uint32_t>(app, "--resize", loader.resize, "Scale the shorter side to N pixels");
    addNumber<std::uint32_t>(app, "--crop", loader.crop, "Keep the central N × N pixels");
    app.add_flag("--flip", loader.flip, "Mirror half of the images");
    app.add_flag("--normalize", loader.normalize, "float32 CHW, with ImageNet's mean and deviation");
    addDtype(app, "--cast", loader.cast, "Convert to a NumPy type, such as float16");
    addChoice(app, "--transform-on", {"auto", "cpu", "gpu"},
              "Default: one kernel on a real GPU, with --crop and --normalize",
              [&](const std::string& text, int) { loader.transformOn = text; });
    app.option_defaults()->group("Options");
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

/// In reverse, as CLI11 takes them. It would take a path after --web for the port.
std::vector<std::string> wordsToParse(std::span<const char* const> given) {
    std::vector<std::string> words(given.begin(), given.end());
    for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
        const bool hasNumber = word + 1 != words.end() && word[1].find_first_not_of("0123456789") == std::string::npos;
        if (*word == "--web" && !hasNumber) *word = "--web=0";
    }
    return {words.rbegin(), words.rend()};
}

/// A mistyped command would otherwise open a window, to say that there is no such dataset.
void refuseUnknownCommand(const CLI::App& app, const Invocation& call) {
    const std::string& word = call.path;
    std::error_code ignored;
    if (call.command != Command::Window || call.open.python || word.empty() ||
        word.find_first_of("./*?[{") != word.npos ||
        std::filesystem::exists(std::filesystem::symlink_status(word, ignored)))
        return;
    std::vector<std::string> names;
    for (const CLI::App* command : app.get_subcommands({})) {
        if (!command->get_group().empty()) names.push_back(command->get_name());
    }
    throw CLI::ValidationError(
        word, fmt::format("there is no such command, file or folder. The commands are {}", fmt::join(names, ", ")));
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

/// Takes the words after the `--` of `record` or `debug` as they are, which CLI11 would not: it unpacks [a,b], and
/// more.
int takeProgram(int argc, const char* const* argv, Invocation& call) {
    if (argc < 2 || (std::string_view(argv[1]) != "record" && std::string_view(argv[1]) != "debug")) return argc;
    const auto dashes = std::find(argv, argv + argc, std::string_view("--"));
    if (dashes != argv + argc) call.record.command.assign(dashes + 1, argv + argc);
    return static_cast<int>(dashes - argv);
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

std::variant<Invocation, ExitStatus> parseInvocation(int argc, const char* const* argv) {
    Invocation call{.loader = LoaderSettings::forWindow()};
    CLI::App app("Loaderscope, a debugger for machine-learning data loaders. With no command it opens the window.",
                 "loaderscope");
    app.set_version_flag("--version", versionText);
    app.get_formatter()->label("SUBCOMMAND", "COMMAND");
    app.get_formatter()->column_width(34);
    app.require_subcommand(0, 1);
    addCommands(app, call);
    addPath(app, "path", call.path, "A dataset, trace or snapshot to open in the window");
    addMoreTraces(app, call);
    addViewOptions(app, call);
    addWebOptions(app, call);
    addLoaderOptions(app, call.loader);
    addOpenOptions(app, call.open);
    try {
        app.parse(wordsToParse({argv + 1, argv + takeProgram(argc, argv, call)}));
        refuseUnknownCommand(app, call);
        const bool runsProgram = call.command == Command::Record || call.command == Command::Debug;
        if (runsProgram && (call.record.command.empty() || app.remaining_size(true) > 0)) {
            const std::vector<std::string> extras = app.remaining(true);
            throw CLI::ValidationError(
                extras.empty() ? argv[1] : extras.front(),
                fmt::format("put the options first, then --, then the program: loaderscope {} -o "
                            "run.lstrace -- python train.py",
                            argv[1]));
        }
        for (const CLI::Option* option : app.get_options()) {
            if (call.command == Command::Window || option->count() == 0) continue;
            throw CLI::ValidationError(option->get_positional() ? option->results().front() : option->get_name(),
                                       "unexpected here; put the command first, then its own arguments");
        }
        settleDataset(call.command == Command::Window ? app : *app.get_subcommands().front(), call);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? AllWell : CannotProceed;
    }
    return call;
}

}  // namespace loaderscope
