// RUN: relayout-opt %s --split-input-file --verify-diagnostics --mlir-print-local-scope \
// RUN:   | FileCheck %s

// Equal layouts keep the letters that each was written with.
// CHECK: test.layouts = [#nn.layout<NCHW>, #nn.layout<OIHW>, #nn.layout<NDHWC>,
// CHECK-SAME: #nn.layout<GOIHW4i8o>, #nn.layout<NCW8c>, #nn.layout<C>, #nn.layout<>]
module attributes {test.layouts = [
    #nn.layout<NCHW>, #nn.layout<OIHW>, #nn.layout<NDHWC>, #nn.layout<GOIHW4i8o>,
    #nn.layout<NCW8c>, #nn.layout<C>, #nn.layout<>]} {}

// -----

// Padding is printed in the order of the axes, and only where there is some.
// CHECK: [#nn.layout<OIHW16i16o, pad O = 8, pad I = 13>, #nn.layout<NCHW8c>]
module attributes {test.layouts = [
    #nn.layout<OIHW16i16o, pad I = 13, pad O = 8>, #nn.layout<NCHW8c, pad C = 0>]} {}

// -----

// expected-error @+1 {{invalid layout 'NCHX': 'X' is not one of the axes NCHW}}
module attributes {test.layout = #nn.layout<NCHX>} {}

// -----

// expected-error @+1 {{padding (8) must be from 0 to 7}}
module attributes {test.layout = #nn.layout<NCHW8c, pad C = 8>} {}

// -----

// expected-error @+1 {{expected 'pad'}}
module attributes {test.layout = #nn.layout<NCHW8c, C = 4>} {}
