from skillprobe_cli.main import main

main()
