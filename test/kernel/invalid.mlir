// RUN: relayout-opt %s --split-input-file --verify-diagnostics

func.func @f(%x: memref<8xf32>, %y: memref<8xf32>) {
  kernel.stage [8] {
    // expected-error@+1 {{reaches from 1 to 8 along an axis of 8 elements}}
    %v = kernel.load %x[i0 + 1] : f32 from memref<8xf32>
    kernel.store %v, %y[i0] : memref<8xf32>
  }
  return
}

// -----

func.func @f(%x: memref<8xf32>, %y: memref<8xf32>) {
  kernel.stage [8] {
    %v = kernel.load %x[i0] : f32 from memref<8xf32>
    // expected-error@+1 {{uses loop i1, but is within 1 loop(s)}}
    kernel.store %v, %y[i1] : memref<8xf32>
  }
  return
}

// -----

func.func @f(%x: memref<8xf32>, %y: memref<8xf32>) {
  kernel.stage [8] {
    // expected-error@+1 {{an index must be linear in the loops}}
    %v = kernel.load %x[i0 floordiv 2] : f32 from memref<8xf32>
    kernel.store %v, %y[i0] : memref<8xf32>
  }
  return
}

// -----

func.func @f(%x: memref<8xf32>, %y: memref<8xf32>) {
  kernel.stage [8] {
    // expected-error@+1 {{has bounds, so needs a value after 'else'}}
    %v = kernel.load %x[i0] where [0 <= i0 < 4] : f32 from memref<8xf32>
    kernel.store %v, %y[i0] : memref<8xf32>
  }
  return
}

// -----

func.func @f(%x: memref<8xf32>, %y: memref<8xf32>) {
  // expected-error@+1 {{must have a result or a store}}
  kernel.stage [8] {
    %v = kernel.load %x[i0] : f32 from memref<8xf32>
  }
  return
}

// -----

func.func @f(%x: memref<8xf32>, %y: memref<8xf32>) {
  // expected-error@+1 {{must have positive extents}}
  kernel.stage [0] {
    %v = arith.constant 1.0 : f32
    kernel.store %v, %y[0] : memref<8xf32>
  }
  return
}

// -----

func.func @f(%x: memref<8xf32>, %y: memref<8xf32>) {
  kernel.stage [8] {
    %i = kernel.index <i0>
    // expected-error@+1 {{cannot be part of a stage on buffers}}
    %v = memref.load %x[%i] : memref<8xf32>
    kernel.store %v, %y[i0] : memref<8xf32>
  }
  return
}

// -----

func.func @f(%v: f32, %y: memref<8xf32>) {
  kernel.stage [8] {
    // expected-error@+1 {{uses a scalar from outside its stage that is no constant}}
    kernel.store %v, %y[i0] : memref<8xf32>
  }
  return
}

// -----

func.func @f(%x: memref<8xf32>, %y: memref<8xf32>) {
  kernel.stage [8] {
    %v = kernel.load %x[i0] : f32 from memref<8xf32>
    // expected-error@+1 {{must take and yield its accumulators}}
    %r = kernel.reduce [2] with (%s = %v) -> f32 {
      kernel.yield
    }
    kernel.store %v, %y[i0] : memref<8xf32>
  }
  return
}

// -----

func.func @f(%x: memref<8xf32>, %y: memref<8xf32>) {
  // expected-error@+1 {{takes 4 elements from 6, past the end}}
  %part = kernel.view %x[6] : memref<8xf32> to memref<4xf32>
  return
}

// -----

func.func @f(%x: tensor<2x2xf32>) {
  // expected-error@+1 {{name each axis of its source once}}
  %y = kernel.reorder %x [0, 0] : tensor<2x2xf32> to tensor<2x2xf32>
  return
}

// -----

func.func @f(%x: memref<8xf32>, %y: memref<8xf32>) {
  // expected-error@+1 {{which is no kernel}}
  kernel.call @f(%x, %y) : memref<8xf32>, memref<8xf32>
  return
}
