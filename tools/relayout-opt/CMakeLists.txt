relayout_program(relayout-opt Main.cpp LINK RelayoutX86 RelayoutGpu)
