from condor_trace.cli import main

main()
