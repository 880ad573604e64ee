"""`python -m nianlun.hosts.dsh PLUGIN_FOLDER [VAULT]`, as the plugin starts it."""

from nianlun.hosts.dsh.process import main

main()
