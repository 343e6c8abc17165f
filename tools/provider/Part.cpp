//===- Part.cpp - A compiled part as a node of the host -------------------===//

#include "tools/provider/Part.h"

#include <algorithm>
#include <array>

using namespace relayout::provider;

template <typename List, typename Name = std::identity>
static size_t findPosition(const List &list, const std::string &name,
                           Name getName = {}) {
  auto found = std::ranges::find(list, name, getName);
  if (found == list.end())
    fail("the node that replaces a part has no value '" + name + "'");
  return found - list.begin();
}

Part::Part(Code compiled, Places given, Resources &resources)
    : OrtNodeComputeInfo{}, code(std::move(compiled)), places(std::move(given)),
      resources(resources) {
  auto findInput = [&](const std::string &name) {
    return places.inputs[findPosition(code.inputs, name, &Code::Input::name)];
  };
  for (const Plan::Input &input : code.plan.inputs)
    planned.inputs.push_back(findInput(input.value));
  for (const Plan::Assumption &assumption : code.plan.assumptions)
    assumed.push_back(findInput(assumption.value));
  for (const std::string &name : code.plan.outputs)
    planned.outputs.push_back(places.outputs[findPosition(code.outputs, name)]);

  ort_version_supported = ORT_API_VERSION;
  CreateState = [](OrtNodeComputeInfo *, OrtNodeComputeContext *,
                   void **state) noexcept -> OrtStatus * {
    *state = nullptr;
    return nullptr;
  };
  ReleaseState = [](OrtNodeComputeInfo *, void *) noexcept {};
  Compute = [](OrtNodeComputeInfo *self, void *,
               OrtKernelContext *context) noexcept {
    return guard(
        [&] { static_cast<Part *>(self)->run(Ort::KernelContext(context)); });
  };
}

std::string Part::bind(Ort::KernelContext context, void *handle,
                       std::vector<const void *> &data) const {
  for (size_t i = 0;
       const auto &[name, size, offset, bytes] : code.plan.assumptions) {
    Ort::ConstValue value = context.GetInput(assumed[i++]);
    std::string_view actual(static_cast<const char *>(value.GetTensorRawData()),
                            value.GetTensorSizeInBytes());
    if (std::ssize(actual) != size || !actual.substr(offset).starts_with(bytes))
      return "'" + name + "' is not what an earlier part would have given";
  }
  std::vector<std::vector<int64_t>> shapes;
  std::vector<const int64_t *> lists;
  for (size_t i = 0; const auto &[name, rank, element] : code.plan.inputs) {
    Ort::ConstValue value = context.GetInput(planned.inputs[i++]);
    Ort::TensorTypeAndShapeInfo type = value.GetTensorTypeAndShapeInfo();
    if (std::cmp_greater_equal(element, type.GetElementCount()))
      return "'" + name + "' has too few sizes";
    shapes.push_back(
        element < 0
            ? type.GetShape()
            : std::vector{int64_t{1}, value.GetTensorData<int64_t>()[element]});
    if (std::ssize(shapes.back()) != rank)
      return "'" + name + "' must have " + std::to_string(rank) + " axes";
    lists.push_back(shapes.back().data());
    data.push_back(value.GetTensorRawData());
  }
  // The host has no memory for an empty tensor, and the code takes no null.
  std::ranges::replace(data, nullptr, static_cast<const void *>(this));
  return code.library->bind(handle, lists.data()) ? code.library->error() : "";
}

std::vector<void *> Part::makeOutputs(Ort::KernelContext context,
                                      void *handle) const {
  constexpr size_t kMaxRank = 8;
  static char nowhere;
  std::vector<void *> data;
  for (size_t place : planned.outputs) {
    // The rank is the number of extents that the code writes.
    std::array<int64_t, kMaxRank> shape;
    shape.fill(-1);
    code.library->check(
        code.library->outputShape(handle, data.size(), shape.data()));
    size_t rank = std::ranges::find(shape, -1) - shape.begin();
    void *memory =
        context.GetOutput(place, shape.data(), rank).GetTensorMutableRawData();
    data.push_back(memory ? memory : &nowhere);
  }
  return data;
}

void Part::fallBack(Ort::KernelContext context, const std::string &refusal) {
  if (code.nodes.empty())
    fail(refusal, ORT_INVALID_ARGUMENT);
  std::vector<Ort::ConstValue> inputs(places.inputs.size(),
                                      Ort::ConstValue{nullptr});
  std::ranges::transform(places.inputs, inputs.begin(),
                         [&](size_t place) { return context.GetInput(place); });
  for (size_t i = 0; const Ort::Value &result : fallback.run(code, inputs)) {
    Ort::UnownedValue output = context.GetOutput(
        places.outputs[i++], result.GetTensorTypeAndShapeInfo().GetShape());
    if (size_t size = result.GetTensorSizeInBytes())
      std::memcpy(output.GetTensorMutableRawData(), result.GetTensorRawData(),
                  size);
  }
  std::call_once(warning, [&] {
    log(context.GetLogger(), ORT_LOGGING_LEVEL_WARNING,
        "hands back " + code.plan.label +
            " at sizes that it does not take, to run on one thread: " +
            refusal);
  });
}

void Part::run(Ort::KernelContext context) {
  std::string refusal;
  handles.lend(
      [&] {
        return std::make_unique<Library::Handle>(code.library->createHandle());
      },
      [&](const Library::Handle &handle) {
        std::vector<const void *> inputs;
        refusal = bind(context, handle.get(), inputs);
        if (refusal.empty())
          resources.run(context, *code.library, handle.get(), inputs.data(),
                        makeOutputs(context, handle.get()).data());
      });
  if (!refusal.empty())
    fallBack(context, refusal);
}
