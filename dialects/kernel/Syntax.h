//===- Syntax.h - Parts of the assembly of kernel ops -----------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_KERNEL_SYNTAX_H
#define RELAYOUT_DIALECTS_KERNEL_SYNTAX_H

#include "dialects/kernel/Kernel.h"

namespace relayout::kernel {

/// `[4, s0 * s1]`.
mlir::ParseResult parseExtents(mlir::AsmParser &parser, ExtentsAttr &extents);
void printExtents(mlir::AsmPrinter &printer, mlir::Operation *op,
                  ExtentsAttr extents);

/// `[i0, 2 * i1 + i2]`.
mlir::ParseResult parseIndices(mlir::AsmParser &parser,
                               mlir::ArrayAttr &indices);
void printIndices(mlir::AsmPrinter &printer, mlir::Operation *op,
                  mlir::ArrayAttr indices);

/// `[0 <= i0 - 1 < 56, 0 <= i1 < 3]`.
mlir::ParseResult parseBounds(mlir::AsmParser &parser, mlir::ArrayAttr &bounds);
void printBounds(mlir::AsmPrinter &printer, mlir::Operation *op,
                 mlir::ArrayAttr bounds);

/// `else 0.0 : f32`, or `: f32` alone.
mlir::ParseResult parseFillAndType(mlir::AsmParser &parser,
                                   mlir::TypedAttr &fill, mlir::Type &type);
void printFillAndType(mlir::AsmPrinter &printer, mlir::Operation *op,
                      mlir::TypedAttr fill, mlir::Type type);

/// `vpdpbusd`, for its place in the table of dot instructions.
mlir::ParseResult parseInstruction(mlir::AsmParser &parser,
                                   mlir::IntegerAttr &number);
void printInstruction(mlir::AsmPrinter &printer, DotOp op, mlir::IntegerAttr);

} // namespace relayout::kernel

#endif // RELAYOUT_DIALECTS_KERNEL_SYNTAX_H
