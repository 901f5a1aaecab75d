from noron.cli import main

main()
