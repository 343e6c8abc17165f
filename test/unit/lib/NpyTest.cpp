//===- NpyTest.cpp - NumPy's .npy format ----------------------------------===//

#include "lib/tensor/Npy.h"
#include "test/unit/Matchers.h"

using namespace relayout;
using namespace std::string_literals;
using testing::ElementsAre;

/// A file with a header as `numpy.save` words it.
static std::string makeFile(const char *type, const char *shape,
                            const std::string &data, bool isFortran = false,
                            char version = 1) {
  std::string header = absl::StrCat(
      "{'descr': ", type, ", 'fortran_order': ", isFortran ? "True" : "False",
      ", 'shape': ", shape, ", }\n");
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return "\x93NUMPY"s + version + '\0' + length + header + data;
}

static std::vector<double> valuesOf(const Tensor &tensor) {
  std::vector<double> values(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i)
    values[i] = tensor.get(i);
  return values;
}

TEST(Npy, ReadsEachVersion) {
  for (char version : {1, 2, 3}) {
    Tensor tensor = parseNpy(makeFile("'<f4'", "(2,)", "\0\0\xc0?\0\0\0\xc0"s,
                                      /*isFortran=*/false, version))
                        .value();
    EXPECT_EQ(tensor.type(), ElementType::F32);
    EXPECT_THAT(valuesOf(tensor), ElementsAre(1.5, -2));
  }
}

TEST(Npy, ReadsBigEndianColumnMajorData) {
  // np.asfortranarray(np.arange(6, dtype='>i4').reshape(2, 3))
  std::string data = "\0\0\0\0\0\0\0\3\0\0\0\1\0\0\0\4\0\0\0\2\0\0\0\5"s;
  Tensor tensor =
      parseNpy(makeFile("'>i4'", "(2, 3)", data, /*isFortran=*/true)).value();
  EXPECT_THAT(tensor.shape(), ElementsAre(2, 3));
  EXPECT_THAT(valuesOf(tensor), ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST(Npy, RoundTripsWithAlignedData) {
  using enum ElementType;
  for (ElementType type : {Bool, U8, I32, I64, F16, BF16, F32, F64}) {
    for (const Shape &shape : {Shape{}, {5}, {2, 0}, {2, 3, 4}}) {
      Tensor tensor = Tensor::random(type, shape, /*seed=*/1);
      std::string file = serializeNpy(tensor);
      Tensor read = parseNpy(file).value();
      EXPECT_EQ(read.type(), type == BF16 ? F32 : type);
      EXPECT_EQ(read.shape(), shape);
      EXPECT_EQ(valuesOf(read), valuesOf(tensor));
      EXPECT_EQ((file.size() - read.byteSize()) % 64, 0u);
    }
  }
}

TEST(Npy, SaysWhatIsWrong) {
  const std::vector<std::pair<std::string, const char *>> cases{
      {"1,2,3", "not a .npy file"},
      {"PK\3\4", "this is a .npz archive"},
      {"\x93NUMPY\1", "header is truncated"},
      {makeFile("'<f4'", "()", "", false, 4), "version 4 is not supported"},
      {makeFile("'<c8'", "()", ""), "element type <c8 is not supported"},
      {makeFile("[('a', '<f4')]", "()", ""), "is not supported"},
      {makeFile("'<f4'", "2", ""), "has no shape"},
      {makeFile("'<f4'", "(two,)", ""), "invalid shape"},
      {makeFile("'<f4'", "(-1,)", ""), "must have from 0 to"},
      {makeFile("'<f4'", "(4294967296, 4294967296)", ""), "must have from 0"},
      {makeFile("'<f4'", "(2,)", "abc"), "takes 8 bytes, but there are 3"}};
  for (const auto &[file, message] : cases)
    EXPECT_THAT(parseNpy(file).status(), failsWith(message));
}

TEST(Npy, RefusesEveryTruncation) {
  std::string file = serializeNpy(Tensor(ElementType::F32, {2, 3}));
  for (size_t size = 0; size < file.size(); ++size)
    EXPECT_FALSE(parseNpy(file.substr(0, size)).ok()) << size;
}
