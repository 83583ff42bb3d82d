from edgewright.cli import main

main()
