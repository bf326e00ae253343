from healthner.cli.main import main

main()
