relayout_program(relayout
  Command.cpp
  ImportCommand.cpp
  Main.cpp
  RunCommand.cpp
  LINK RelayoutDriverIO)
set_property(SOURCE Main.cpp PROPERTY
             COMPILE_DEFINITIONS RELAYOUT_VERSION="${PROJECT_VERSION}")
