relayout_program(relayout-lsp-server Main.cpp LINK RelayoutKernels)
