//===- LayoutTextTest.cpp - Reading and writing layouts -------------------===//

#include "test/unit/Matchers.h"

using namespace relayout;
using testing::ElementsAre;
using Dim = Layout::Dim;

TEST(LayoutText, RoundTrips) {
  for (const char *text :
       {"", "C", "C8c", "CN", "NCW8c", "NCHW", "NHWC", "NC4cHW", "NCHW1c",
        "NDHWC", "NCRSTDHW", "HWIO", "OIHW16i16o", "OIHW4i16o4i, pad I = 13",
        "GOIHW4g", "NCHW16c, pad C = 8", "OIHW4i8o, pad O = 7, pad I = 1"})
    EXPECT_EQ(Layout::parse(text).value().str(), text);
}

TEST(LayoutText, ReadsAxesBlocksAndPadding) {
  Layout layout = Layout::parse(" OHWI4i16o ,pad O=3 ").value();
  EXPECT_THAT(layout.dims(), ElementsAre(Dim{0, 0}, Dim{2, 0}, Dim{3, 0},
                                         Dim{1, 0}, Dim{1, 4}, Dim{0, 16}));
  EXPECT_EQ(layout.rank(), 4);
  EXPECT_EQ(layout.padding(0), 3);
  EXPECT_EQ(layout.padding(1), 0);
  EXPECT_EQ(layout.name(), "OHWI4i16o");
}

TEST(LayoutText, ReadsAnAxisThatIsBlockedTwice) {
  Layout layout = Layout::parse("OI2i3o4i").value();
  EXPECT_EQ(layout.block(1), 8);
  EXPECT_THAT(layout.physicalShape({3, 16}), ElementsAre(1, 2, 2, 3, 4));
  EXPECT_THAT(layout.offsetTables({3, 8})[1],
              ElementsAre(0, 1, 2, 3, 12, 13, 14, 15));
}

TEST(LayoutText, LettersDoNotAffectEqualityButPaddingDoes) {
  EXPECT_EQ(Layout::parse("OHWI").value(), Layout::parse("NHWC").value());
  EXPECT_NE(Layout::parse("NC8c").value(),
            Layout::parse("NC8c, pad C = 1").value());
}

TEST(LayoutText, SaysWhatIsWrong) {
  const std::vector<std::pair<const char *, const char *>> cases{
      {"NCHX", "invalid layout 'NCHX': 'X' is not one of the axes NCHW"},
      {"NCH", "'H' is not one of the axes NCW"},
      {"NIHW", "'N' is not one of the axes OIHW"},
      {"NC\xffW", "'\\xff' is not one of the axes"},
      {"NCCW", "'C' appears twice"},
      {"NCHW4c2c2c", "'c' appears three times"},
      {"NCHWc", "'c' needs a block size before it"},
      {"N8CHW", "'C' must be lower case after a block size"},
      {"N8cCHW", "block 'c' must come after its axis"},
      {"NCHW8", "block size 8 has no axis after it"},
      {"NCHW0c", "block size 0 must be from 1 to 4096"},
      {"NCHW4097c", "block size 4097 must be from 1 to 4096"},
      {"NC99999999999999999999c", "must be from 1 to 4096"},
      {"NCQRSTDHW", "more than 8 axes"},
      {"NCHW8c,", "expected a clause such as 'pad C = 8'"},
      {"NCHW8c, pad C = x", "expected a clause such as 'pad C = 8'"},
      {"NCHW8c, pad H = 1", "only a blocked axis can be padded"},
      {"NCHW8c, pad Z = 1", "only a blocked axis can be padded"},
      {"NCHW8c, pad C = 1, pad C = 2", "axis C is padded twice"},
      {"NCHW8c, pad C = 8", "padding (8) must be from 0 to 7"},
      {"NCHW8c, pad C = -1", "padding (-1) must be from 0 to 7"}};
  for (auto [text, message] : cases)
    EXPECT_THAT(Layout::parse(text).status(), failsWith(message)) << text;
}
