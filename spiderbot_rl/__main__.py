from spiderbot_rl.cli.main import main

main()
