relayout_program(relayout-opt Main.cpp LINK RelayoutPasses)
