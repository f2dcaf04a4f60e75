from supportgate_dagster.cli.main import main

main()
