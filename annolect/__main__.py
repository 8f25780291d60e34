from annolect.cli import main

main()
