import os

# These tests need the hosts and the namespace that `tox -e hosts` provides.
collect_ignore_glob = [] if "HOSTS_FOLDER" in os.environ else ["*"]
