#include "app/options/dataset_options.h"

namespace loaderscope::options {
namespace {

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

}  // namespace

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

}  // namespace loaderscope::options
