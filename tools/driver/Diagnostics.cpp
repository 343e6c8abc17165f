//===- Diagnostics.cpp - Errors as the command line shows them ------------===//

#include "tools/driver/Diagnostics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace relayout;

std::string relayout::escapeControls(StringRef text) {
  bool isText = llvm::json::isUTF8(text);
  std::string escaped;
  for (char character : text) {
    if (llvm::isPrint(character) || (isText && !llvm::isASCII(character)))
      escaped += character;
    else
      escaped += "\\x" + llvm::toHex(StringRef(&character, 1));
  }
  return escaped;
}

static void print(DiagnosticSeverity severity, const Twine &message) {
  StringRef label = "remark";
  if (severity == DiagnosticSeverity::Error)
    label = "error";
  else if (severity == DiagnosticSeverity::Warning)
    label = "warning";
  llvm::errs() << "relayout: " << label << ": " << escapeControls(message.str())
               << '\n';
}

LogicalResult relayout::reportError(const Twine &message) {
  print(DiagnosticSeverity::Error, message);
  return failure();
}

void relayout::reportWarning(const Twine &message) {
  print(DiagnosticSeverity::Warning, message);
}

LogicalResult relayout::report(const absl::Status &status) {
  return status.ok() ? success() : reportError(std::string(status.message()));
}

static std::string describe(Location loc, StringRef modelPath) {
  std::string place = modelPath.str();
  if (auto text = loc->findInstanceOf<FileLineColLoc>();
      text && text.getFilename() == modelPath && text.getLine() > 0)
    place += llvm::formatv(":{0}:{1}", text.getLine(), text.getColumn());
  if (auto name = loc->findInstanceOf<NameLoc>())
    place += ": node '" + name.getName().str() + "'";
  return place;
}

DiagnosticPrinter::DiagnosticPrinter(MLIRContext *context,
                                     std::string modelPath)
    : ScopedDiagnosticHandler(context) {
  // Notes are not shown, and printing an op for one could take long.
  context->printOpOnDiagnostic(false);
  setHandler([path = std::move(modelPath)](Diagnostic &diagnostic) {
    print(diagnostic.getSeverity(),
          describe(diagnostic.getLocation(), path) + ": " + diagnostic.str());
  });
}
