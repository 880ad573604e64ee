from nianlun.hosts.cli import main

main()
