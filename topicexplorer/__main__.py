from topicexplorer.cli import main

main()
