import sys

from cawnb.cli.main import main

sys.exit(main())
