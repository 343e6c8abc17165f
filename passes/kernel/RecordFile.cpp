//===- RecordFile.cpp - Tuning records as JSON Lines ----------------------===//

#include "passes/kernel/RecordFile.h"

#include "lib/Support.h"
#include "passes/support/Json.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace relayout;

/// How every record is written to start. No JSON string can hold it.
static constexpr StringLiteral kRecordStart = R"({"version")";
static constexpr StringLiteral kByteOrderMark = "\xEF\xBB\xBF";
/// The JSON parser recurses for each bracket.
static constexpr size_t kMaxBrackets = 256;

std::string relayout::formatRecord(const Record &record) {
  std::string line;
  raw_string_ostream os(line);
  json::OStream json(os);
  auto writeSeconds = [&](StringRef key, double seconds) {
    json.attributeBegin(key);
    json.rawValue(formatv("{0:e3}", seconds).str());
    json.attributeEnd();
  };
  json.object([&] {
    json.attribute("version", kRecordVersion);
    json.attribute("workload", record.workload);
    json.attribute("target", record.target);
    json.attribute("threads", record.threads);
    if (const auto *cpu = std::get_if<Schedule>(&record.schedule)) {
      json.attribute("lanes", cpu->lanes);
      json.attribute("tile", cpu->tile);
      json.attribute("chunk", cpu->chunk);
      json.attribute("order", cpu->order);
      if (cpu->joinsRows)
        json.attribute("joins_rows", true);
    } else {
      const auto &[kind, sizes] = std::get<GpuChoice>(record.schedule);
      json.attribute("kind", StringRef(GpuChoice::getName(kind)));
      json.attribute("sizes", sizes);
    }
    writeSeconds("seconds", record.seconds);
    writeSeconds("analytic_seconds", record.analyticSeconds);
    json.attribute("summary", toJson(record.summary));
  });
  return line + '\n';
}

static StringRef trim(StringRef text) {
  text = text.trim();
  text.consume_front(kByteOrderMark);
  text.consume_back(kByteOrderMark);
  return text.trim();
}

static std::optional<json::Value> parseJson(StringRef text) {
  if (text.count('[') + text.count('{') > kMaxBrackets)
    return std::nullopt;
  return expectedToOptional(json::parse(trim(text)));
}

/// The values on a line, with nothing for each torn one. There are several if a
/// file that was concatenated with another lacked the end of its last line.
static std::vector<std::optional<json::Value>> parseLine(StringRef line) {
  std::vector<std::optional<json::Value>> values;
  if (std::optional<json::Value> whole = parseJson(line)) {
    values.push_back(std::move(whole));
    return values;
  }
  for (line = trim(line); !line.empty();) {
    StringRef piece = line.take_front(line.find(kRecordStart, 1));
    values.push_back(parseJson(piece));
    line = line.drop_front(piece.size());
  }
  return values;
}

static bool mapSchedule(json::ObjectMapper &fields, json::Path path,
                        AnySchedule &schedule) {
  std::string kind;
  if (!fields.mapOptional("kind", kind))
    return false;
  if (kind.empty()) {
    auto &cpu = schedule.emplace<Schedule>();
    return fields.map("lanes", cpu.lanes) && fields.map("tile", cpu.tile) &&
           fields.map("chunk", cpu.chunk) && fields.map("order", cpu.order) &&
           fields.mapOptional("joins_rows", cpu.joinsRows);
  }
  std::optional<GpuChoice::Kind> known = GpuChoice::findKind(kind);
  if (!known) {
    path.field("kind").report("expected product, window or team");
    return false;
  }
  schedule = GpuChoice{*known, {}};
  return fields.map("sizes", std::get<GpuChoice>(schedule).sizes);
}

static absl::StatusOr<Record> toRecord(const json::Value &value) {
  Record record;
  int64_t version = 0;
  json::Path::Root root("record");
  json::ObjectMapper fields(value, root);
  if (!fields || !fields.map("version", version) ||
      !fields.map("workload", record.workload) ||
      !fields.map("target", record.target) ||
      !fields.map("threads", record.threads) ||
      !mapSchedule(fields, root, record.schedule) ||
      !fields.mapOptional("seconds", record.seconds) ||
      !fields.mapOptional("analytic_seconds", record.analyticSeconds) ||
      !fields.mapOptional("summary", record.summary))
    return invalid(llvm::toString(root.getError()));
  if (version != kRecordVersion)
    return invalid("there is no format version ", version);
  return record;
}

absl::StatusOr<std::vector<Record>>
relayout::parseRecords(StringRef text, const std::string &name,
                       const WarningHandler &warn) {
  std::vector<Record> records;
  std::vector<std::string> warnings;
  // The only record may be torn at any point.
  bool isRecognized =
      kRecordStart.starts_with(trim(text).take_front(kRecordStart.size()));
  size_t number = 0;
  for (StringRef line : split(text, '\n')) {
    std::string origin = absl::StrCat(name, ":", ++number);
    for (const std::optional<json::Value> &value : parseLine(line)) {
      if (!value) {
        warnings.push_back(origin +
                           ": skipping a torn line, which is not JSON");
        continue;
      }
      const json::Object *object = value->getAsObject();
      std::optional<int64_t> version =
          object ? object->getInteger("version") : std::nullopt;
      isRecognized |= version.has_value();
      if (version > kRecordVersion)
        return invalid(origin, ": format version ", *version,
                       " needs a newer Relayout; this one reads version ",
                       kRecordVersion);
      if (absl::StatusOr<Record> record = toRecord(*value); record.ok())
        records.emplace_back(*std::move(record)).origin = origin;
      else
        warnings.push_back(origin + ": skipping a malformed record: " +
                           messageOf(record.status()));
    }
  }
  if (!isRecognized)
    return invalid(name, ": not a file of tuning records");
  for_each(warnings, warn);
  return records;
}

FailureOr<RecordTable> relayout::readRecordTable(const std::string &path,
                                                 const std::string &target,
                                                 int64_t threads,
                                                 mlir::Location loc) {
  auto file = MemoryBuffer::getFileAsStream(path);
  if (!file)
    return mlir::emitError(loc, path + ": " + file.getError().message());
  auto warn = [loc](const std::string &message) {
    mlir::emitWarning(loc, message);
  };
  auto records = parseRecords((*file)->getBuffer(), path, warn);
  if (!records.ok())
    return mlir::emitError(loc, messageOf(records.status()));
  return RecordTable(*records, target, threads, warn);
}

static bool endsWithinLine(const std::string &path) {
  uint64_t size = 0;
  if (sys::fs::file_size(path, size) || size == 0)
    return false;
  auto last = MemoryBuffer::getFileSlice(path, 1, size - 1);
  return last && (*last)->getBuffer() != "\n";
}

absl::Status relayout::appendRecords(const std::string &path,
                                     const std::vector<Record> &records) {
  std::string text = !records.empty() && endsWithinLine(path) ? "\n" : "";
  for (const Record &record : records)
    text += formatRecord(record);

  int descriptor = -1;
  std::error_code error = sys::fs::openFileForWrite(
      path, descriptor, sys::fs::CD_OpenAlways, sys::fs::OF_Append);
  if (!error) {
    raw_fd_ostream file(descriptor, /*shouldClose=*/true, /*unbuffered=*/true);
    file << text;
    file.close();
    error = file.error();
    file.clear_error();
  }
  return error ? invalid(path, ": ", error.message()) : absl::OkStatus();
}
