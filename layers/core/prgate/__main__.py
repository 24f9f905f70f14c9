from prgate.cli.main import main

main()
