relayout_program(relayout
  CachedCommand.cpp
  Command.cpp
  CompileCommand.cpp
  CompilingCommand.cpp
  ExplainCommand.cpp
  ImportCommand.cpp
  Main.cpp
  PartitionCommand.cpp
  PassFlags.cpp
  RunCommand.cpp
  TuneCommand.cpp
  VerifyCommand.cpp
  LINK RelayoutDriver)
set_property(SOURCE Main.cpp PROPERTY
             COMPILE_DEFINITIONS RELAYOUT_VERSION="${PROJECT_VERSION}")
