from turkscreen.cli import main

main()
