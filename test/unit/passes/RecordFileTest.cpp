//===- RecordFileTest.cpp - Reading and writing tuning records ------------===//

#include "passes/kernel/RecordFile.h"

#include "passes/kernel/Description.h"
#include "test/unit/Matchers.h"

using namespace relayout;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Users keep such files, so this text must open for ever. Do not update it.
static constexpr llvm::StringLiteral kVersion1 =
    R"({"version":1,"workload":"0123456789abcdef","target":"x86-avx2",)"
    R"("threads":2,"lanes":[1,8,1],"tile":[6,2,4],"chunk":[3,1,1],)"
    R"("order":[1,0],"seconds":1.250e-05,"analytic_seconds":1.500e-05,)"
    R"("summary":"loops [96, 64, 32] of \"a\""})"
    "\n";

namespace {
struct RecordFile : testing::Test {
  absl::StatusOr<std::vector<Record>> parse(const std::string &text) {
    warnings.clear();
    return parseRecords(text, "f", [&](const std::string &message) {
      warnings.push_back(message);
    });
  }
  size_t count(const std::string &text) { return parse(text).value().size(); }
  std::string replace(const std::string &from, const std::string &to) const {
    return std::string(line).replace(line.find(from), from.size(), to);
  }

  std::string line = kVersion1.str();
  std::vector<std::string> warnings;
};
} // namespace

TEST_F(RecordFile, Version1AlwaysOpens) {
  Record record = parse(line).value().at(0);
  EXPECT_EQ(record.workload, "0123456789abcdef");
  EXPECT_EQ(record.target, "x86-avx2");
  EXPECT_EQ(record.threads, 2);
  EXPECT_EQ(std::get<Schedule>(record.schedule).str(),
            "lanes 1x8x1, tile 6x2x4, chunk 3x1x1, order 1 0");
  EXPECT_EQ(record.origin, "f:1");
  EXPECT_EQ(formatRecord(record), line);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(RecordFile, GpuRecordsAlwaysOpen) {
  line = R"({"version":1,"workload":"0123456789abcdef","target":"cuda",)"
         R"("threads":1,"kind":"team","sizes":[256,4,32,1],)"
         R"("seconds":1.250e-05,"analytic_seconds":1.500e-05,"summary":""})"
         "\n";
  Record record = parse(line).value().at(0);
  EXPECT_EQ(std::get<GpuChoice>(record.schedule),
            (GpuChoice{GpuChoice::Kind::Team, {256, 4, 32, 1}}));
  EXPECT_EQ(formatRecord(record), line);
  EXPECT_EQ(count(replace("team", "crew")), 0U);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("record.kind")));
}

TEST_F(RecordFile, KeysAreTheDigestThatXxh3Specifies) {
  EXPECT_EQ(kernel::getWorkloadKey(""), "2d06800538d394c2");
}

TEST_F(RecordFile, AcceptsWhatEditorsAndConcatenationDo) {
  std::string mark = "\xEF\xBB\xBF", unended = replace("\n", "");
  for (const std::string &file :
       {mark + replace("\n", "\r\n\r\n"), unended, mark + unended,
        replace(":1,", ":1,\"x\":0,")}) {
    EXPECT_EQ(count(file + file), 2U) << file;
    EXPECT_THAT(warnings, IsEmpty());
  }
  EXPECT_EQ(count(""), 0U);
}

TEST_F(RecordFile, ATearAnywhereCostsOneRecord) {
  for (size_t size = 1; size + 1 < line.size(); ++size) {
    std::string torn = line.substr(0, size);
    EXPECT_EQ(count(torn), 0U) << torn;
    EXPECT_EQ(count(line + torn), 1U) << torn;
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("f:2: skipping a torn line")));
    EXPECT_EQ(count(torn + line), 1U) << torn;
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("f:1: skipping a torn line")));
  }
  EXPECT_EQ(count(line + std::string(1 << 20, '[')), 1U);
}

TEST_F(RecordFile, NamesTheMalformedField) {
  EXPECT_EQ(count(replace("[6,2,4]", "[6,2.5,4]") + replace("lanes", "x") +
                  replace("[1,0]", "[-1,0]") + replace(":1,", ":0,") + "7\n"),
            0U);
  EXPECT_THAT(warnings,
              ElementsAre(HasSubstr("record.tile[1]"),
                          HasSubstr("record.lanes"),
                          HasSubstr("record.order[0]"), HasSubstr("version 0"),
                          HasSubstr("expected object")));
}

TEST_F(RecordFile, RefusesNewerVersionsAndOtherFiles) {
  EXPECT_THAT(parse(line + R"({"version":2})").status(),
              failsWith("f:2: format version 2 needs a newer Relayout"));
  EXPECT_THAT(parse("func.func @main() {\n}\n").status(),
              failsWith("f: not a file of tuning records"));
}
